//! Reads class files, and puts code at the start of their methods. The agent and glasstest itself both include it.

#![allow(dead_code)] // Neither uses all of it.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

/// The upper half of each `long` constant that stands for a flag. The lower half is the flag's number in its file.
pub const FLAG_PREFIX: u32 = 0x67c1_a55e;

pub mod tag {
    pub const UTF8: u8 = 1;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const METHOD: u8 = 10;
    pub const NAME_AND_TYPE: u8 = 12;
}

pub const INVOKESTATIC: u8 = 0xb8;
/// Enough for any prologue.
const PROLOGUE_STACK: u16 = 2;

/// Identifies the exact bytes of a class.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

pub struct ClassFile<'b> {
    bytes: &'b [u8],
    /// Where each constant's tag is; 0 for the numbers that are not used.
    pool: Vec<usize>,
    pool_end: usize,
    /// Major, then minor.
    pub version: (u16, u16),
    pub access: u16,
    pub name: &'b [u8],
    /// The superclass, then the interfaces.
    pub supertypes: Vec<&'b [u8]>,
    pub fields: Vec<Member<'b>>,
    pub methods: Vec<Member<'b>>,
    attributes: Vec<Attribute<'b>>,
}

pub struct Member<'b> {
    pub access: u16,
    pub name: &'b [u8],
    pub descriptor: &'b [u8],
    attributes: Vec<Attribute<'b>>,
}

struct Attribute<'b> {
    name: &'b [u8],
    contents: Range<usize>,
}

struct Reader<'b> {
    bytes: &'b [u8],
    at: usize,
}

impl<'b> Reader<'b> {
    fn take(&mut self, length: usize) -> Option<&'b [u8]> {
        let taken = self.bytes.get(self.at..self.at.checked_add(length)?)?;
        self.at += length;
        Some(taken)
    }

    fn u8(&mut self) -> Option<u8> {
        self.take(1)?.first().copied()
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    /// Reads a four-byte length, and that many bytes.
    fn sized(&mut self) -> Option<&'b [u8]> {
        let length = u32::from_be_bytes(self.take(4)?.try_into().ok()?);
        self.take(length as usize)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }
}

impl<'b> ClassFile<'b> {
    pub fn parse(bytes: &'b [u8]) -> Option<Self> {
        let mut reader = Reader { bytes: bytes.starts_with(b"\xca\xfe\xba\xbe").then_some(bytes)?, at: 4 };
        let (minor, major, count) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let mut pool = vec![0];
        while pool.len() < count.into() {
            pool.push(reader.at);
            let length = match reader.u8()? {
                tag::UTF8 => reader.u16()?.into(),
                tag::LONG | tag::DOUBLE => {
                    pool.push(0);
                    8
                }
                3 | 4 | 9..=12 | 17 | 18 => 4,
                15 => 3,
                7 | 8 | 16 | 19 | 20 => 2,
                _ => return None,
            };
            reader.take(length)?;
        }
        let mut class = Self {
            bytes,
            pool,
            pool_end: reader.at,
            version: (major, minor),
            access: reader.u16()?,
            name: &[],
            supertypes: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: Vec::new(),
        };
        class.name = class.referred_text(reader.u16()?, tag::CLASS)?;
        class.supertypes.extend(class.referred_text(reader.u16()?, tag::CLASS));
        class.supertypes.extend(reader.list(|it| class.referred_text(it.u16()?, tag::CLASS))?);
        class.fields = reader.list(|it| class.member(it))?;
        class.methods = reader.list(|it| class.member(it))?;
        class.attributes = reader.list(|it| class.read_attribute(it))?;
        Some(class)
    }

    fn member(&self, reader: &mut Reader) -> Option<Member<'b>> {
        let (access, name, descriptor) = (reader.u16()?, self.text(reader.u16()?)?, self.text(reader.u16()?)?);
        Some(Member { access, name, descriptor, attributes: reader.list(|it| self.read_attribute(it))? })
    }

    fn read_attribute(&self, reader: &mut Reader) -> Option<Attribute<'b>> {
        let (name, length) = (self.text(reader.u16()?)?, reader.sized()?.len());
        Some(Attribute { name, contents: reader.at - length..reader.at })
    }

    /// What follows the tag of a constant, if it has that tag.
    fn constant(&self, index: u16, tag: u8) -> Option<Reader<'b>> {
        let mut reader = Reader { bytes: self.bytes, at: *self.pool.get(usize::from(index))? };
        (reader.u8()? == tag).then_some(reader)
    }

    fn text(&self, index: u16) -> Option<&'b [u8]> {
        let mut reader = self.constant(index, tag::UTF8)?;
        let length = reader.u16()?;
        reader.take(length.into())
    }

    fn referred_text(&self, index: u16, tag: u8) -> Option<&'b [u8]> {
        self.text(self.constant(index, tag)?.u16()?)
    }

    fn indices(&self) -> Range<u16> {
        1..self.pool.len() as u16
    }

    pub fn strings(&self) -> impl Iterator<Item = &'b [u8]> {
        self.indices().filter_map(|index| self.referred_text(index, tag::STRING))
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.indices().any(|index| self.text(index) == Some(text.as_bytes()))
    }

    /// The number of the constant through which a method is called.
    pub fn method_constant(&self, class: &str, name: &str) -> Option<u16> {
        let names = |index| {
            let mut method = self.constant(index, tag::METHOD)?;
            let class = self.referred_text(method.u16()?, tag::CLASS)?;
            Some((class, self.referred_text(method.u16()?, tag::NAME_AND_TYPE)?))
        };
        self.indices().find(|&index| names(index) == Some((class.as_bytes(), name.as_bytes())))
    }

    /// Where the eight bytes of a constant are, and its flag, if it stands for one.
    pub fn flag(&self, index: u16) -> Option<(usize, u32)> {
        let mut reader = self.constant(index, tag::LONG)?;
        let (at, value) = (reader.at, u64::from_be_bytes(reader.take(8)?.try_into().ok()?));
        (value >> 32 == u64::from(FLAG_PREFIX)).then_some((at, value as u32))
    }

    pub fn flags(&self) -> impl Iterator<Item = (usize, u32)> {
        self.indices().filter_map(|index| self.flag(index))
    }

    /// Its package and the name of its source file, as `java/util/Map.java`.
    pub fn source(&self) -> String {
        let name = String::from_utf8_lossy(self.name);
        let (package, simple) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let attribute = self.attributes.iter().find(|it| it.name == b"SourceFile");
        match attribute.and_then(|it| self.text(Reader { bytes: self.bytes, at: it.contents.start }.u16()?)) {
            Some(file) => format!("{package}{}", String::from_utf8_lossy(file)),
            None => format!("{package}{}.java", simple.split('$').next().unwrap_or(simple)),
        }
    }

    pub fn attribute(&self, member: &Member, name: &str) -> Option<&'b [u8]> {
        self.bytes.get(member.attributes.iter().find(|it| it.name == name.as_bytes())?.contents.clone())
    }

    pub fn instructions(&self, method: &Member) -> Option<&'b [u8]> {
        Reader { bytes: self.attribute(method, "Code")?, at: 4 }.sized()
    }

    /// The constants to add for a call of a static method, and how to make that call.
    pub fn call_of(&self, added: &mut Vec<Vec<u8>>, class: &str, name: &str, descriptor: &str) -> [u8; 3] {
        let mut add = |tag: u8, numbers: &[u16], text: &str| {
            let numbers = numbers.iter().flat_map(|it| it.to_be_bytes());
            added.push([tag].into_iter().chain(numbers).chain(text.bytes()).collect());
            (self.pool.len() + added.len() - 1) as u16
        };
        let [class, name, descriptor] = [class, name, descriptor].map(|it| add(tag::UTF8, &[it.len() as u16], it));
        let parts = [add(tag::CLASS, &[class], ""), add(tag::NAME_AND_TYPE, &[name, descriptor], "")];
        let [high, low] = add(tag::METHOD, &parts, "").to_be_bytes();
        [INVOKESTATIC, high, low]
    }

    /// Gives the class with more constants, and with straight-line code before that of some methods, listed in order.
    pub fn with_prologues(&self, constants: &[Vec<u8>], prologues: &[(&Member, Vec<u8>)]) -> Option<Vec<u8>> {
        let count = u16::try_from(self.pool.len() + constants.len()).ok()?.to_be_bytes();
        let mut class = [&self.bytes[..8], &count, &self.bytes[10..self.pool_end], &constants.concat()].concat();
        let mut copied = self.pool_end;
        for (method, prologue) in prologues {
            let old = method.attributes.iter().find(|it| it.name == b"Code")?.contents.clone();
            class.extend(self.bytes.get(copied..old.start - 4)?);
            put_sized(&mut class, &self.code_after(prologue.clone(), &self.bytes[old.clone()])?);
            copied = old.end;
        }
        class.extend(&self.bytes[copied..]);
        Some(class)
    }

    fn code_after(&self, mut prologue: Vec<u8>, old: &[u8]) -> Option<Vec<u8>> {
        // Padding with `nop` keeps switch tables aligned.
        prologue.resize(prologue.len().next_multiple_of(4), 0);
        let (shift, mut reader, mut code) = (prologue.len() as u16, Reader { bytes: old, at: 0 }, Vec::new());
        put(&mut code, [reader.u16()?.max(PROLOGUE_STACK), reader.u16()?]);
        prologue.extend(reader.sized()?);
        u16::try_from(prologue.len()).ok()?;
        put_sized(&mut code, &prologue);
        code.extend(table(&mut reader, |[from, to, handler, ty]| [from + shift, to + shift, handler + shift, ty])?);

        let mut attributes = reader.list(|reader| Some((reader.u16()?, reader.sized()?)))?;
        attributes.retain(|it| self.text(it.0).is_some_and(|name| name.ends_with(b"Table")));
        put(&mut code, [attributes.len() as u16]);
        for (name, bytes) in attributes {
            let reader = &mut Reader { bytes, at: 0 };
            let moved = match self.text(name)? {
                b"StackMapTable" => frames(reader, shift)?,
                b"LineNumberTable" => table(reader, |[at, line]| [if at == 0 { 0 } else { at + shift }, line])?,
                _ => table(reader, |[at, length, name, ty, slot]| match at {
                    0 => [0, length + shift, name, ty, slot],
                    _ => [at + shift, length, name, ty, slot],
                })?,
            };
            put(&mut code, [name]);
            put_sized(&mut code, &moved);
        }
        Some(code)
    }
}

fn put<const N: usize>(bytes: &mut Vec<u8>, numbers: [u16; N]) {
    bytes.extend(numbers.into_iter().flat_map(u16::to_be_bytes));
}

fn put_sized(bytes: &mut Vec<u8>, contents: &[u8]) {
    bytes.extend((contents.len() as u32).to_be_bytes());
    bytes.extend(contents);
}

/// Copies a table whose rows are `N` numbers, changing each row.
fn table<const N: usize>(reader: &mut Reader, change: impl Fn([u16; N]) -> [u16; N]) -> Option<Vec<u8>> {
    let rows = reader.list(|reader| (0..N).map(|_| reader.u16()).collect::<Option<Vec<_>>>()?.try_into().ok())?;
    let mut bytes = Vec::new();
    put(&mut bytes, [rows.len() as u16]);
    rows.into_iter().for_each(|row| put(&mut bytes, change(row)));
    Some(bytes)
}

/// Copies a stack map in its long forms. Only the first frame's offset, and those of `new` instructions, are absolute.
fn frames(reader: &mut Reader, shift: u16) -> Option<Vec<u8>> {
    const ONE_ITEM: u8 = 247;
    const SAME: u8 = 251;
    const FULL: u8 = 255;
    const OBJECT: u8 = 7;
    const UNINITIALISED: u8 = 8;
    let (count, mut bytes) = (reader.u16()?, Vec::new());
    put(&mut bytes, [count]);
    for index in 0..count {
        let (kind, offset) = match reader.u8()? {
            short @ 0..64 => (SAME, short.into()),
            short @ 64..128 => (ONE_ITEM, (short - 64).into()),
            kind => (kind, reader.u16()?),
        };
        bytes.push(kind);
        put(&mut bytes, [offset + if index == 0 { shift } else { 0 }]);
        for _ in 0..if kind == FULL { 2 } else { 1 } {
            let types = match kind {
                FULL => reader.u16().inspect(|&count| put(&mut bytes, [count]))?,
                ONE_ITEM => 1,
                _ => kind.saturating_sub(SAME).into(),
            };
            for _ in 0..types {
                match reader.u8().inspect(|&ty| bytes.push(ty))? {
                    OBJECT => put(&mut bytes, [reader.u16()?]),
                    UNINITIALISED => put(&mut bytes, [reader.u16()? + shift]),
                    _ => {}
                }
            }
        }
    }
    Some(bytes)
}
