//! Functions whose branches random input rarely reaches. Every branch is feasible.

pub fn triangle(a: i64, b: i64, c: i64) -> &'static str {
    if a <= 0 || b <= 0 || c <= 0 {
        return "invalid";
    }
    if a + b <= c || a + c <= b || b + c <= a {
        return "flat";
    }
    if a == b && b == c {
        return "equilateral";
    }
    if a == b || b == c || a == c {
        return "isosceles";
    }
    if a * a + b * b == c * c { "right" } else { "scalene" }
}

pub fn longest_run(values: &[i64]) -> i64 {
    let (mut best, mut length) = (0, 0);
    for (i, &value) in values.iter().enumerate() {
        if i > 0 && value == values[i - 1] + 1 {
            length += 1;
        } else {
            length = 1;
        }
        if length > best {
            best = length;
        }
    }
    if best >= 4 && values[0] == 1000 { -best } else { best }
}

pub fn parse_version(text: &str) -> Result<(u32, u32), String> {
    let Some(rest) = text.strip_prefix('v') else { return Err("no prefix".into()) };
    let parts: Vec<&str> = rest.split('.').collect();
    if parts.len() != 2 {
        return Err("two parts expected".into());
    }
    let (Ok(major), Ok(minor)) = (parts[0].parse(), parts[1].parse()) else { return Err("digits expected".into()) };
    if major == 3 && minor >= 12 { Ok((4, 0)) } else { Ok((major, minor)) }
}

pub fn card_kind(digits: &[i64]) -> &'static str {
    if digits.len() != 8 {
        return "length";
    }
    let mut total = 0;
    for (i, &given) in digits.iter().enumerate() {
        let mut digit = given;
        if digit < 0 || digit > 9 {
            return "digit";
        }
        if i % 2 == 0 {
            digit *= 2;
            if digit > 9 {
                digit -= 9;
            }
        }
        total += digit;
    }
    if total % 10 != 0 {
        return "checksum";
    }
    if digits[0] == 3 && digits[1] == 7 { "premium" } else { "plain" }
}

fn mean_of(marks: &[i64]) -> i64 {
    marks.iter().sum::<i64>().div_euclid(marks.len() as i64)
}

pub fn letter(marks: &[i64], bonus: Option<f64>) -> &'static str {
    if marks.is_empty() {
        return "-";
    }
    let mut mean = mean_of(marks);
    if bonus.is_some_and(|bonus| 0.25 < bonus && bonus < 0.5) {
        mean += 5;
    }
    if mean == 77 && marks.len() == 3 {
        return "B+";
    }
    if mean >= 90 { "A" } else { "C" }
}
