//! The values of literals.

use glasstest_model::{Literal, Type, stray_bytes};

use super::types::{CHAR, INT, integer};

/// None if a node of this kind is no literal.
pub fn literal(kind: &str, text: &str) -> Option<(Literal, Type)> {
    let (value, ty) = match kind {
        "null_literal" => (Some(Literal::Null), Type::Nothing),
        "true" | "false" => (Some(Literal::Bool(kind == "true")), Type::Bool),
        "decimal_integer_literal" => whole_number(text, 0, 10),
        "hex_integer_literal" => whole_number(text, 2, 16),
        "octal_integer_literal" => whole_number(text, 1, 8),
        "binary_integer_literal" => whole_number(text, 2, 2),
        "decimal_floating_point_literal" | "hex_floating_point_literal" => {
            let digits = text.trim_end_matches(['f', 'F', 'd', 'D']).replace('_', "");
            match text.ends_with(['f', 'F']) {
                true => (digits.parse::<f32>().ok().map(|it| Literal::Float(it.into())), Type::Float { bits: 32 }),
                false => (digits.parse().ok().map(Literal::Float), Type::Float { bits: 64 }),
            }
        }
        "character_literal" => (unquoted(text).first().map(|&unit| Literal::Integer(unit.into())), CHAR),
        "string_literal" if text.starts_with("\"\"\"") => {
            (String::from_utf16(&text_block(text)).ok().map(as_text), Type::Text)
        }
        "string_literal" => (String::from_utf16(&unquoted(text)).ok().map(as_text), Type::Text),
        _ => return None,
    };
    // What such bytes mean depends on the build's encoding.
    let value = value.filter(|_| !stray_bytes::are_in(text));
    Some((value.unwrap_or(Literal::Other { truthy: true }), ty))
}

fn as_text(text: String) -> Literal {
    Literal::Text(text.into())
}

/// Only a decimal number has a sign of its own; the others give the bits.
fn whole_number(text: &str, prefix: usize, radix: u32) -> (Option<Literal>, Type) {
    let is_long = text.ends_with(['l', 'L']);
    let digits = text.get(prefix..).unwrap_or_default().trim_end_matches(['l', 'L']).replace('_', "");
    let bits = u64::from_str_radix(&digits, radix).ok();
    let value = bits.map(|bits| if is_long || radix == 10 { bits as i64 } else { (bits as i32).into() });
    (value.map(Literal::Integer), if is_long { integer(64) } else { INT })
}

fn unquoted(text: &str) -> Vec<u16> {
    unescaped(text.get(1..text.len().saturating_sub(1)).unwrap_or_default())
}

/// Strips the indentation that all lines share, the closing quotes' included, and trailing blanks.
fn text_block(text: &str) -> Vec<u16> {
    let contents = text.get(3..text.len().saturating_sub(3)).unwrap_or_default().replace("\r\n", "\n");
    let lines: Vec<&str> = contents.split(['\n', '\r']).skip(1).collect();
    let significant = lines.iter().enumerate().filter(|(at, line)| !line.trim().is_empty() || at + 1 == lines.len());
    let indent = significant.map(|(_, line)| line.len() - line.trim_start().len()).min().unwrap_or(0);
    let stripped: Vec<&str> = lines.iter().map(|line| line.get(indent..).unwrap_or_default().trim_end()).collect();
    unescaped(&stripped.join("\n"))
}

fn unescaped(mut text: &str) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        units.extend(plain.encode_utf16());
        let most = if escape.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
        let octal = escape.bytes().take(most).take_while(|it| (b'0'..=b'7').contains(it)).count();
        let us = escape.len() - escape.trim_start_matches('u').len();
        let number = |from, to, radix| escape.get(from..to).and_then(|it| u16::from_str_radix(it, radix).ok());
        let (unit, length) = match escape.chars().next() {
            Some('u') => (number(us, us + 4, 16), us + 4),
            Some('0'..='7') => (number(0, octal, 8), octal),
            Some('\n') | None => (None, 1),
            Some(other) => {
                let meant = "btnfrs".find(other).map(|at| u16::from(b"\x08\t\n\x0c\r "[at]));
                (meant.or(Some(other as u16)), other.len_utf8())
            }
        };
        units.extend(unit);
        text = escape.get(length..).unwrap_or_default();
    }
    units.extend(text.encode_utf16());
    units
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_the_values_that_the_language_gives_them() {
        let value = |kind, text| literal(kind, text).unwrap().0;
        assert_eq!(value("hex_integer_literal", "0xFFFF_FFFF"), Literal::Integer(-1));
        assert_eq!(value("hex_integer_literal", "0xFFFF_FFFFL"), Literal::Integer(0xFFFF_FFFF));
        assert_eq!(value("octal_integer_literal", "017"), Literal::Integer(15));
        assert_eq!(value("character_literal", r"'\''"), Literal::Integer(39));
        assert_eq!(value("string_literal", r#""a\tb\101\u00e9\\""#), Literal::Text("a\tbAé\\".into()));
        assert_eq!(value("string_literal", "\"\"\"\n   a \\\n    b \n  \"\"\""), Literal::Text(" a   b\n".into()));
    }
}
