//! Source in a language whose files don't say how they are encoded.
//!
//! A byte that is no part of UTF-8 is read as a private-use character that stands for it, and is written back as it was. So the
//! compiler gets the user's own bytes, and no encoding is guessed.

use std::borrow::Cow;

use crate::{Skip, decode_utf8};

/// A byte's stand-in is this plus its value.
const BASE: u32 = 0x10_fe00;

fn byte_of(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(BASE)?).ok().filter(|it| !it.is_ascii())
}

/// Refuses a file that has NULs too, as UTF-16 does.
pub fn decode(bytes: Vec<u8>) -> Result<String, Skip> {
    if bytes.is_ascii() || bytes.contains(&0) {
        return decode_utf8(bytes);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(BASE + u32::from(byte))));
    }
    Ok(text)
}

pub fn are_in(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|it| byte_of(it).is_some())
}

/// The bytes to save a text as.
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    if !are_in(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match byte_of(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

/// The place in `text` of an offset in its saved bytes.
pub fn offset_in(text: &str, mut saved: usize) -> usize {
    if text.is_ascii() {
        return saved;
    }
    let is_past = |it: &(usize, char)| {
        let length = if byte_of(it.1).is_some() { 1 } else { it.1.len_utf8() };
        saved.checked_sub(length).map(|rest| saved = rest).is_none()
    };
    text.char_indices().find(is_past).map_or(text.len(), |it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_as_they_were() {
        let bytes = b"caf\xe9 \xc3\xa9 \x82\xa0;";
        let text = decode(bytes.to_vec()).unwrap();
        assert!(text.contains(" é ") && are_in(&text) && !are_in("é"));
        assert_eq!(*encode(&text), *bytes);
        assert_eq!(&text[offset_in(&text, bytes.len() - 1)..], ";");
        assert!(decode(b"\xff\xfea\0".to_vec()).is_err());
    }
}
