//! Changes the strings in a Python pickle, which is how Meson keeps a build's settings. The opcodes are those of Python's
//! `pickletools`, for protocols 2 to 5.

const FRAME: u8 = 0x95;
const SHORT_BINUNICODE: u8 = 0x8c;
const BINUNICODE: u8 = b'X';

/// None if the bytes are no such pickle.
pub fn change_strings(mut pickle: &[u8], change: impl Fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
    pickle.first().filter(|&&it| it == 0x80)?;
    let mut result = Vec::with_capacity(pickle.len());
    while let [opcode, rest @ ..] = pickle {
        let counted = |width: usize| {
            let count = rest.get(..width)?.iter().rfold(0_usize, |sum, &byte| sum << 8 | usize::from(byte));
            width.checked_add(count)
        };
        let length = match *opcode {
            0x80 | 0x82 | b'K' | b'h' | b'q' => 1,
            0x83 | b'M' => 2,
            0x84 | b'J' | b'j' | b'r' => 4,
            FRAME | b'G' => 8,
            SHORT_BINUNICODE | 0x8a | b'C' | b'U' => counted(1)?,
            BINUNICODE | 0x8b | b'B' | b'T' => counted(4)?,
            0x8d | 0x8e | 0x96 => counted(8)?,
            b'c' => memchr::memchr_iter(b'\n', rest).nth(1)? + 1,
            _ => 0,
        };
        let (argument, after) = rest.split_at_checked(length)?;
        match *opcode {
            // Frames give lengths, and are optional.
            FRAME => {}
            SHORT_BINUNICODE | BINUNICODE => {
                let text = change(&argument[if *opcode == BINUNICODE { 4 } else { 1 }..]);
                result.extend([&[BINUNICODE][..], &(text.len() as u32).to_le_bytes(), &text].concat());
            }
            _ => result.extend_from_slice(&pickle[..=length]),
        }
        pickle = after;
    }
    Some(result)
}
