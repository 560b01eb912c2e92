//! The conversions of a `printf` format (C11 7.21.6.1), with POSIX's numbered arguments.

use std::ops::Range;

/// A `%` and what follows it, up to its letter.
#[derive(Debug, PartialEq)]
pub struct Conversion {
    pub range: Range<usize>,
    pub flags: String,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    /// The length modifier, such as `ll`.
    pub size: String,
    /// Zero if the format ends first.
    pub letter: u8,
    /// The position of the argument that it prints, from 0. `%%` has none.
    pub argument: Option<usize>,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Given(usize),
    /// `*`, with the position of its argument.
    Argument(usize),
}

impl Conversion {
    pub fn all(format: &[u8]) -> Vec<Conversion> {
        let mut reader = Reader { format, position: 0, arguments: 0 };
        let mut conversions = Vec::new();
        while let Some(offset) = format[reader.position..].iter().position(|&byte| byte == b'%') {
            reader.position += offset;
            conversions.push(reader.conversion());
        }
        conversions
    }

    /// The positions of its arguments, in the order that it takes them.
    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        let starred = |count: Option<Count>| if let Some(Count::Argument(at)) = count { Some(at) } else { None };
        [starred(self.width), starred(self.precision), self.argument].into_iter().flatten()
    }

    /// Its text without the numbers of any arguments.
    pub fn unnumbered(&self) -> String {
        let count = |count: Count| if let Count::Given(value) = count { value.to_string() } else { "*".to_owned() };
        let width = self.width.map(count).unwrap_or_default();
        let precision = self.precision.map(|precision| format!(".{}", count(precision))).unwrap_or_default();
        format!("%{}{width}{precision}{}{}", self.flags, self.size, char::from(self.letter))
    }
}

struct Reader<'a> {
    format: &'a [u8],
    position: usize,
    /// How many unnumbered arguments have been taken.
    arguments: usize,
}

impl Reader<'_> {
    fn conversion(&mut self) -> Conversion {
        let start = self.position;
        self.position += 1;
        let numbered = self.argument_number();
        let flags = self.run_of(b"-+ #0'I");
        let width = self.count();
        let precision = self.skip(b'.').then(|| self.count().unwrap_or(Count::Given(0)));
        let size = self.run_of(b"hlLqjzZt");

        let letter = self.format.get(self.position).copied();
        self.position += usize::from(letter.is_some());
        let argument = (letter != Some(b'%')).then(|| numbered.unwrap_or_else(|| self.next_argument()));
        Conversion { range: start..self.position, flags, width, precision, size, letter: letter.unwrap_or(0), argument }
    }

    fn count(&mut self) -> Option<Count> {
        if self.skip(b'*') {
            return Some(Count::Argument(self.argument_number().unwrap_or_else(|| self.next_argument())));
        }
        self.number().map(Count::Given)
    }

    /// Reads the likes of `2$`.
    fn argument_number(&mut self) -> Option<usize> {
        let start = self.position;
        match self.number() {
            Some(number @ 1..) if self.skip(b'$') => Some(number - 1),
            _ => {
                self.position = start;
                None
            }
        }
    }

    fn next_argument(&mut self) -> usize {
        self.arguments += 1;
        self.arguments - 1
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.run_of(b"0123456789");
        (!digits.is_empty()).then(|| digits.parse::<i32>().unwrap_or(i32::MAX) as usize)
    }

    fn run_of(&mut self, allowed: &[u8]) -> String {
        let rest = self.format[self.position..].iter();
        let run: String = rest.take_while(|byte| allowed.contains(byte)).map(|&byte| char::from(byte)).collect();
        self.position += run.len();
        run
    }

    fn skip(&mut self, byte: u8) -> bool {
        let is_next = self.format.get(self.position) == Some(&byte);
        self.position += usize::from(is_next);
        is_next
    }
}
