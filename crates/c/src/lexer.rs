//! Splits C text, before or after preprocessing, into tokens. It accepts anything, as the preprocessor does.

use glasstest_model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Word,
    Number,
    /// A string or a character.
    Quoted,
    Punctuator,
    Comment,
    /// From a `#` that starts a line to the end of that line, or to a comment there.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Lexeme,
    pub span: Span,
}

/// The longer before the shorter.
const PUNCTUATORS: [&str; 28] = [
    "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=", "/=", "%=", "+=",
    "-=", "&=", "^=", "|=", "##", "<:", ":>", "<%", "%>", "%:",
];

pub struct Lexer<'t> {
    bytes: &'t [u8],
    at: usize,
    starts_line: bool,
    in_directive: bool,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, starts_line: true, in_directive: false }
    }

    /// For the text of a directive, where `#` is an operator.
    pub fn inside_line(text: &'t str) -> Self {
        Self { starts_line: false, ..Self::new(text) }
    }

    fn rest(&self) -> &'t [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// Passes a backslash that ends a line, if that comes next.
    fn splice(&mut self) -> bool {
        let [b'\\', after @ ..] = self.rest() else { return false };
        let blanks = after.iter().take_while(|it| matches!(it, b' ' | b'\t')).count();
        match after[blanks..] {
            [b'\r', b'\n', ..] => self.at += blanks + 3,
            [b'\r' | b'\n', ..] => self.at += blanks + 2,
            _ => return false,
        }
        true
    }

    /// Passes white space. Returns whether a line ended in it.
    fn blanks(&mut self) -> bool {
        let mut ends_line = false;
        loop {
            match self.rest().first().copied() {
                Some(byte @ (b' ' | b'\t'..=b'\r' | 0)) => {
                    ends_line |= matches!(byte, b'\n' | b'\r');
                    self.at += 1;
                }
                _ if self.splice() => {}
                _ => return ends_line,
            }
        }
    }

    /// Passes `closer`, or stops at the end of the line.
    fn through(&mut self, closer: Option<u8>) {
        while let Some(&byte) = self.rest().first().filter(|it| !matches!(it, b'\n' | b'\r')) {
            if !self.splice() {
                self.at = self.bytes.len().min(self.at + 1 + usize::from(byte == b'\\' && closer.is_some()));
                if Some(byte) == closer {
                    return;
                }
            }
        }
    }

    fn token(&mut self) -> Option<Lexeme> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        let rest = self.rest();
        let prefix = [&b"u8"[..], b"u", b"U", b"L"].into_iter().find(|it| rest.starts_with(it)).map_or(0, <[u8]>::len);
        if let Some(&quote @ (b'"' | b'\'')) = rest.get(prefix) {
            self.at += prefix + 1;
            self.through(Some(quote));
            return Some(Lexeme::Quoted);
        }
        let (kind, length) = match rest {
            [] => return None,
            [b'/', b'/', ..] => {
                self.through(None);
                (Lexeme::Comment, 0)
            }
            [b'/', b'*', body @ ..] => {
                (Lexeme::Comment, memchr::memmem::find(body, b"*/").map_or(rest.len(), |it| it + 4))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let goes_on = |pair: &&[u8]| {
                    is_word(&pair[1]) || matches!(pair, [_, b'.'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-'])
                };
                (Lexeme::Number, 1 + rest.windows(2).take_while(goes_on).count())
            }
            [first, ..] if is_word(first) => (Lexeme::Word, rest.iter().take_while(|it| is_word(it)).count()),
            [_, second, ..] if second.is_ascii_punctuation() => (
                Lexeme::Punctuator,
                PUNCTUATORS.iter().find(|it| rest.starts_with(it.as_bytes())).map_or(1, |it| it.len()),
            ),
            _ => (Lexeme::Punctuator, 1),
        };
        self.at += length;
        Some(kind)
    }

    fn directive(&mut self) {
        loop {
            let end = self.at;
            if self.blanks() || matches!(self.rest(), [b'/', b'/' | b'*', ..]) || self.token().is_none() {
                self.at = end;
                self.in_directive = true;
                return;
            }
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            if self.blanks() {
                (self.starts_line, self.in_directive) = (true, false);
            }
            let start = self.at as u32;
            let mut kind = self.token()?;
            if kind != Lexeme::Comment {
                if self.in_directive {
                    continue;
                }
                if std::mem::take(&mut self.starts_line) && self.bytes[start as usize] == b'#' {
                    self.directive();
                    kind = Lexeme::Directive;
                }
            }
            return Some(Token { kind, span: Span::new(start, self.at as u32) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_comments_and_literals_hide_what_is_in_them() {
        let text = "a+=1e+3/*\"*/L'\\''\n # define X \\\r\n y /* \n */ z\n\"/*\"// b\\\nc\n...don't\né";
        let tokens: Vec<_> = Lexer::new(text).map(|it| it.span.text(text)).collect();
        let expected = [
            "a",
            "+=",
            "1e+3",
            "/*\"*/",
            "L'\\''",
            "# define X \\\r\n y",
            "/* \n */",
            "\"/*\"",
            "// b\\\nc",
            "...",
            "don",
            "'t",
            "é",
        ];
        assert_eq!(tokens, expected);
    }
}
