//! Reads the lines that have changed from a diff of git's.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// For each changed file, its new and changed lines, disjoint and in order.
pub type Changes = BTreeMap<String, Vec<RangeInclusive<u32>>>;

/// Reads a diff with no context lines.
pub fn changed_lines(diff: &str) -> Changes {
    let mut changes = Changes::new();
    let (mut path, mut in_header) = (String::new(), false);
    for line in diff.split('\n') {
        if line.starts_with("diff --git ") {
            in_header = true;
        } else if let Some(name) = line.strip_prefix("+++ ").filter(|_| in_header) {
            (path, in_header) = (unquoted(name.trim_end_matches('\t')).replacen("b/", "", 1), false);
        } else if let Some(added) = line.strip_prefix("@@ -").and_then(|header| header.split(' ').nth(1)) {
            let (first, count) = added.split_once(',').unwrap_or((added, "1"));
            if let (Ok(first), Ok(count @ 1..)) = (first.parse::<u32>(), count.parse::<u32>()) {
                changes.entry(path.clone()).or_default().push(first..=first.saturating_add(count - 1));
            }
        }
    }
    changes
}

/// Git writes a name that holds quotes or control characters as a C string.
fn unquoted(name: &str) -> String {
    let Some(inside) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else { return name.to_string() };
    let (mut characters, mut plain) = (inside.chars(), String::new());
    while let Some(character) = characters.next() {
        plain.extend(match (character == '\\').then(|| characters.next()).flatten() {
            None => Some(character),
            Some(digit @ '0'..='3') => {
                let digits: String = [digit].into_iter().chain(characters.by_ref().take(2)).collect();
                u8::from_str_radix(&digits, 8).ok().map(char::from)
            }
            Some(letter) => "abtnvfr".find(letter).map(|it| char::from(7 + it as u8)).or(Some(letter)),
        });
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spoiled_diff_gives_ranges_that_are_not_empty() {
        let diff = "diff --git a/x b/x\n--- a/x\n+++ \"b/\\303\\t\\\"x\"\t\n@@ -1 +1,2 @@ f\n+++ b\n+c\n@@ -7,2 +9 @@\n@@ -12 +12,0 @@\n";
        assert_eq!(Vec::from_iter(changed_lines(diff).into_values()), [[1..=2, 9..=9]]);
        glasstest_fuzz::text(&[diff], 2000, |diff| {
            let changes = changed_lines(diff);
            assert!(changes.values().flatten().all(|it| !it.is_empty()));
            !changes.is_empty()
        });
    }
}
