//! Puts figures into the messages of checks that run at compile time, where `format!` can't.

/// One row of a table of declared const values: a figure, its limit, and 1 if that is kept.
pub struct Row<const FIGURE: usize, const LIMIT: usize, const HOLDS: usize>;

/// Text that is built in a `const`.
pub struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    /// The pieces, with the figures between them.
    pub const fn new(pieces: [&str; 3], figures: [usize; 2]) -> Self {
        let mut message = Self {
            bytes: [0; 512],
            len: 0,
        };
        message.push(pieces[0].as_bytes());
        message.push_number(figures[0]);
        message.push(pieces[1].as_bytes());
        message.push_number(figures[1]);
        message.push(pieces[2].as_bytes());
        message
    }

    const fn push(&mut self, mut text: &[u8]) {
        while let ([byte, rest @ ..], true) = (text, self.len < self.bytes.len()) {
            self.bytes[self.len] = *byte;
            self.len += 1;
            text = rest;
        }
    }

    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(&[b'0' + (number % 10) as u8]);
    }

    /// The text.
    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "a size in this kernel is out of range",
        }
    }
}
