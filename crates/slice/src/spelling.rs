//! The few facts that the model's tree leaves out, and that are read from the text around a node.

use glasstest_model::{ExprId, Function, Kind, Span};

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '#')
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it| !is_word_character(it)).filter(|it| !it.is_empty())
}

/// Without lifetimes, lengths, and the modules and packages before a name.
pub fn words_of_type(text: &str) -> impl Iterator<Item = &str> {
    let paths = text.split(|it| !is_word_character(it) && !matches!(it, ':' | '.' | '\''));
    let is_name = |it: &&str| !it.starts_with(|it: char| it == '\'' || it.is_ascii_digit());
    paths.filter(is_name).filter_map(|it| words(it).next_back())
}

/// Empty if the text begins with something else.
pub fn first_word(text: &str) -> &str {
    text.split(|it| !is_word_character(it)).next().unwrap_or_default()
}

/// None if the text ends with something else.
pub fn last_word(text: &str) -> Option<&str> {
    words(text).next_back().filter(|it| text.ends_with(it))
}

/// The name before `mark`, where that is the last thing before `span`: the `key` of `key: value` or `key=value`.
pub fn label_before(text: &str, span: Span, mark: char) -> Option<&str> {
    let before = Span::new(0, span.start).text(text).trim_end_matches(|it: char| it.is_whitespace() || it == '(');
    let before = before.strip_suffix(mark)?.trim_end().trim_end_matches(['"', '\'']);
    before.rsplit(|it| !is_word_character(it)).next().filter(|it| !it.is_empty())
}

/// The key of a part of `{ key: part }` or `{ part }`.
pub fn key_of(text: &str, part: Span) -> Option<&str> {
    let (own, before) = (part.text(text), Span::new(0, part.start).text(text).trim_end());
    label_before(text, part, ':').or((first_word(own) == own && !before.ends_with("..")).then_some(own))
}

/// Whether a literal or a pattern has keys: `{ … }` or `Name { … }`.
pub fn is_keyed(code: &str) -> bool {
    code.trim_start_matches(|it| is_word_character(it) || matches!(it, ':' | ' ')).starts_with('{')
}

/// Whether all that stands between two nodes is `=`.
pub fn is_assigned(text: &str, left: Span, right: Span) -> bool {
    Span::new(left.end, right.start).text(text).trim_matches(|it: char| it.is_whitespace() || "()".contains(it)) == "="
}

/// Whether the object is the `outer` of `outer.new Inner()`.
pub fn is_qualified_new(text: &str, object: Span) -> bool {
    let after = text[object.end as usize..].trim_start_matches(|it: char| it.is_whitespace() || it == ')');
    let class = after.strip_prefix('.').and_then(|it| it.trim_start().strip_prefix("new "));
    class.is_some_and(|it| it.starts_with(is_word_character))
}

/// What the parts of a comprehension go through, if they are one's.
pub fn comprehension_source(function: &Function, parts: &[ExprId]) -> Option<ExprId> {
    let [source, rounds] = *parts else { return None };
    matches!(function[rounds].kind, Kind::Maybe { repeats: true, .. }).then_some(source)
}

/// The last two names of `a::b::<T>::c` or `a.b.c`.
pub fn split_path(path: &str) -> (Option<&str>, &str) {
    let mut depth = 0_u32;
    let is_outside_names = |character| {
        depth += u32::from(character == '<');
        let is_inside_brackets = depth > 0;
        depth = depth.saturating_sub(u32::from(character == '>'));
        is_inside_brackets || matches!(character, ':' | '.')
    };
    let names = path.split(is_outside_names).filter(|it| !it.is_empty());
    let (qualifier, name) = names.fold((None, None), |(_, last), next| (last, Some(next)));
    (qualifier, name.unwrap_or(path))
}

/// What comes before a class's members.
pub fn class_head(class: &str) -> &str {
    let ends = [class.find('{'), class.find(":\n"), class.find(":\r"), class.find("):")];
    &class[..ends.into_iter().flatten().min().unwrap_or(class.len())]
}
