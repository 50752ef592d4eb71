//! Turns a file's bytes into text by its coding declaration, as PEP 263 says.

use encoding_rs::Encoding;
use glasstest_model::{Skip, decode_utf8};

const LATIN_1: [&str; 7] = ["latin1", "latin", "l1", "iso88591", "isolatin1", "8859", "cp819"];
/// Python's names for encodings that the web knows by another.
const WEB_NAMES: [(&str, &str); 10] = [
    ("cp932", "shift_jis"),
    ("shiftjis", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
    ("cp874", "windows-874"),
    ("eucjp", "euc-jp"),
    ("euckr", "euc-kr"),
    ("macroman", "macintosh"),
    ("latin9", "iso-8859-15"),
];

pub fn decode(bytes: Vec<u8>) -> Result<String, Skip> {
    let Some((line, declared)) = declaration(&bytes) else { return decode_utf8(bytes) };
    let dashed = declared.to_ascii_lowercase().replace('_', "-");
    let bare = dashed.replace('-', "");
    if bare == "utf8" || dashed.starts_with("utf-8-") {
        return decode_utf8(bytes);
    }
    // On the web this name means windows-1252.
    if LATIN_1.contains(&bare.as_str()) || dashed.starts_with("latin-1-") || dashed.starts_with("iso-8859-1-") {
        return Ok(encoding_rs::mem::decode_latin1(&bytes).into_owned());
    }
    let web_name = WEB_NAMES.iter().find(|it| it.0 == bare).map_or(dashed.as_str(), |it| it.1);
    let encoding = [web_name, &bare].iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()));
    let failure = |problem: &str| Skip::file(line, format!("{problem}; save it as UTF-8 and remove the declaration"));
    let encoding = encoding.ok_or_else(|| failure(&format!("glasstest can't read its encoding, {declared}")))?;
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
    Ok(text.ok_or_else(|| failure(&format!("it is not {declared}, as it declares")))?.into_owned())
}

/// The line and the name. A declaration is a comment on the first line, or on the second if the first has no code.
fn declaration(bytes: &[u8]) -> Option<(u32, String)> {
    for (line, number) in bytes.split(|&byte| byte == b'\n').zip(1..=2) {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_ascii();
        if !line.is_empty() && !line.starts_with('#') {
            return None;
        }
        let values = line.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '=']));
        let is_outside_name = |it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it);
        let mut names = values.filter_map(|value| value.trim_start_matches([' ', '\t']).split(is_outside_name).next());
        if let Some(name) = names.find(|name| !name.is_empty()) {
            return Some((number, name.to_string()));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_on_the_first_two_lines_declares_an_encoding() {
        let last = |bytes: &[u8]| decode(bytes.to_vec()).ok().and_then(|text| text.chars().last());
        assert_eq!(last(b"#!/bin/python\r\n# vim: set fileencoding=cp1252 :\r\n#\x80"), Some('€'));
        assert_eq!(last(b"# -*- coding: Latin_1 -*-\n#\x80"), Some('\u{80}'));
        assert_eq!(last(b"# coding=iso8859_15\n#\xa4"), Some('€'));
        assert_eq!(last(b"x = 1\n# coding: latin-1\n#\xe9"), None);
        assert_eq!(last(b"\n\n# coding: latin-1\n#\xe9"), None);
    }
}
