//! Numbers and characters as a compiled language writes them, where the radix and the suffix decide the type.

/// Past this, a double can't tell a number from the next.
pub const LARGEST: f64 = 1e15;
/// From here on, a smaller number can have another type.
const LARGE: i64 = 1 << 31;

/// The texts of other values of the same type, the default first: one more, or where that might not fit, one less.
pub fn neighbours(text: &str) -> Vec<String> {
    character(text).or_else(|| integer(text)).or_else(|| fraction(text)).unwrap_or_default()
}

fn character(text: &str) -> Option<Vec<String>> {
    let (prefix, rest) = text.split_once('\'').filter(|it| matches!(it.0, "" | "b"))?;
    let is_plain = |it: &u8| (b' '..=b'~').contains(it) && !b"'\\".contains(it);
    let &[own, b'\''] = rest.as_bytes() else { return None };
    let others = [own.saturating_add(1), own.saturating_sub(1)].into_iter().filter(is_plain);
    Some(others.map(|it| format!("{prefix}'{}'", char::from(it))).collect())
}

fn integer(text: &str) -> Option<Vec<String>> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (prefix, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[..2], 16),
        [b'0', b'b' | b'B', ..] => (&unsigned[..2], 2),
        // Rust reads this as decimal, and the others as octal.
        [b'0', b'0'..=b'9', ..] => return None,
        [b'0', b'o', ..] => (&unsigned[..2], 8),
        _ => ("", 10),
    };
    let rest = &unsigned[prefix.len()..];
    let length = rest.find(|it: char| !it.is_digit(radix) && it != '_').unwrap_or(rest.len());
    let (digits, suffix) = rest.split_at(length);
    let value = sign * i64::from_str_radix(&digits.replace('_', ""), radix).ok().filter(|&it| it < i64::MAX)?;
    if !suffix.chars().all(char::is_alphanumeric) || suffix.starts_with(['e', 'E', 'p', 'P']) {
        return None;
    }
    let is_at_top = value >= 127 && (value + 1).count_ones() == 1;
    let is_at_foot = value.abs() >= LARGE && value.abs().count_ones() == 1;
    let others = [
        (!(is_at_top || is_at_foot && value < 0)).then_some(value + 1),
        (!is_at_foot && value != 0 && value > -128).then_some(value - 1),
        (2..LARGE).contains(&value).then_some(0),
    ];
    let spell = |other: i64| {
        let (sign, size) = (if other < 0 { "-" } else { "" }, other.unsigned_abs());
        let digits = match radix {
            16 => format!("{size:X}"),
            8 => format!("{size:o}"),
            2 => format!("{size:b}"),
            _ => size.to_string(),
        };
        format!("{sign}{prefix}{digits}{suffix}")
    };
    Some(others.into_iter().flatten().map(spell).collect())
}

fn fraction(text: &str) -> Option<Vec<String>> {
    let (number, suffix) = text.split_at(text.find(['f', 'F', 'd', 'D', 'l', 'L']).unwrap_or(text.len()));
    let is_numeral = number.trim_start_matches(['-', '.']).starts_with(|it: char| it.is_ascii_digit());
    let value: f64 = number.replace('_', "").parse().ok().filter(|_| is_numeral && number.contains(['.', 'e', 'E']))?;
    let others = [value + 1.0, value - 1.0, 0.0].into_iter().filter(|&it| it != value && (it >= 0.0 || value < 0.0));
    Some(others.filter(|_| value.abs() < LARGEST).map(|it| format!("{it:?}{suffix}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_has_the_same_type() {
        for (text, first) in [
            ("7", "8"),
            ("1UL", "2UL"),
            ("-1", "0"),
            ("0xFF", "0xFE"),
            ("255u8", "254u8"),
            ("1_000_usize", "1001usize"),
            ("0x7fffffff", "0x7FFFFFFE"),
            ("0x80000000", "0x80000001"),
            ("1.5f", "2.5f"),
            ("1e3", "1001.0"),
            ("2f64", "3f64"),
            ("b'a'", "b'b'"),
            ("'&'", "'%'"),
        ] {
            assert_eq!(neighbours(text)[0], first, "{text}");
        }
        for text in ["SIZE", "inf", "'\\n'", "010", "(5)", "1 << 4", "0x1p3", "-2147483648"] {
            assert!(neighbours(text).is_empty(), "{text}");
        }
    }
}
