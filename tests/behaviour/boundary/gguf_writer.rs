//! Writes GGUF files, sound or not.

use std::fs;

use tensor_core::Result;
use tensor_core::io::{Checkpoint, read_gguf};

pub const TEXT: u32 = 8;
pub const LIST: u32 = 9;

pub fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

pub fn list(ty: u32, count: u64, items: &[u8]) -> Vec<u8> {
    [&ty.to_le_bytes()[..], &count.to_le_bytes(), items].concat()
}

pub struct File {
    pub version: u32,
    pub alignment: usize,
    pub pairs: Vec<Vec<u8>>,
    pub records: Vec<Vec<u8>>,
    pub data: Vec<u8>,
}

impl File {
    pub fn new() -> Self {
        Self {
            version: 3,
            alignment: 32,
            pairs: Vec::new(),
            records: Vec::new(),
            data: Vec::new(),
        }
    }

    pub fn pair(mut self, key: &str, ty: u32, value: &[u8]) -> Self {
        self.pairs
            .push([&text(key)[..], &ty.to_le_bytes(), value].concat());
        self
    }

    pub fn record(mut self, name: &str, ty: u32, shape: &[u64], offset: u64) -> Self {
        let mut record = text(name);
        record.extend((shape.len() as u32).to_le_bytes());
        record.extend(shape.iter().rev().flat_map(|extent| extent.to_le_bytes()));
        record.extend(ty.to_le_bytes());
        record.extend(offset.to_le_bytes());
        self.records.push(record);
        self
    }

    pub fn tensor(mut self, name: &str, ty: u32, shape: &[u64], bytes: &[u8]) -> Self {
        let offset = self.data.len().next_multiple_of(self.alignment);
        self.data.resize(offset, 0);
        self.data.extend(bytes);
        self.record(name, ty, shape, offset as u64)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = b"GGUF".to_vec();
        bytes.extend(self.version.to_le_bytes());
        bytes.extend((self.records.len() as u64).to_le_bytes());
        bytes.extend((self.pairs.len() as u64).to_le_bytes());
        bytes.extend(self.pairs.iter().chain(&self.records).flatten());
        bytes.resize(bytes.len().next_multiple_of(self.alignment), 0);
        [bytes, self.data.clone()].concat()
    }

    pub fn open(&self) -> Result<Checkpoint> {
        open(&self.bytes())
    }
}

/// The checkpoint keeps the file open, so it outlives its name.
pub fn open(bytes: &[u8]) -> Result<Checkpoint> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read_gguf(&file)
}
