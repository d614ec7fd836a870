//! Parses the start of a GGUF file: its metadata and its table of tensors.

use std::collections::BTreeMap;

use super::metadata::{Metadata, Value, tag};
use super::{DEFAULT_ALIGNMENT, MAGIC, type_ids};
use crate::checkpoint::Stored;
use crate::error::{Fault, InFile, Parsed, Result, damaged, truncated, unsupported};
use crate::foreign::not_a;
use crate::source::{ByteSource, read_exact};
use crate::tensor::Dtype;

/// A header does not state its length. This much holds SmolLM2's, and four times it holds Qwen's.
const FIRST_READ: u64 = 2 << 20;
const MAX_HEADER: u64 = 128 << 20;
const MAX_ENTRIES: u64 = 1 << 16;
const MAX_ARRAY: u64 = 1 << 22;

pub(crate) struct Header {
    pub metadata: Metadata,
    /// Each lies wholly inside the file.
    pub tensors: BTreeMap<String, Stored>,
}

impl Header {
    pub async fn read(source: &dyn ByteSource) -> Result<Self> {
        let (name, size) = (source.name(), source.size());
        let mut bytes = read_exact(source, 0, size.min(FIRST_READ) as usize).await?;
        if !bytes.starts_with(MAGIC) {
            return Err(not_a("GGUF", &bytes).in_file(name));
        }
        loop {
            let needed = match (Cursor { bytes: &bytes, at: MAGIC.len() }).header() {
                Ok(header) => return header.check_extent(size).map(|()| header).in_file(name),
                Err(Stop::Fault(fault)) => return Err(fault.in_file(name)),
                Err(Stop::Needs(needed)) => needed,
            };
            if needed > MAX_HEADER {
                let what = format!("the header claims to be at least {needed} bytes long");
                return Err(damaged(what).in_file(name));
            }
            if needed > size {
                return Err(truncated(size, needed).in_file(name));
            }
            let have = bytes.len() as u64;
            let want = (have * 4).clamp(needed, MAX_HEADER).min(size);
            bytes.extend(read_exact(source, have, (want - have) as usize).await?);
        }
    }

    fn check_extent(&self, size: u64) -> Parsed<()> {
        let mut needed = 0;
        for (name, stored) in &self.tensors {
            needed = stored.end(name)?.max(needed);
        }
        if needed > size { Err(truncated(size, needed)) } else { Ok(()) }
    }
}

enum Stop {
    /// The header is at least this long.
    Needs(u64),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Step<T> = std::result::Result<T, Stop>;

struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn header(&mut self) -> Step<Header> {
        let version = self.u32()?;
        if !(2..=3).contains(&version) {
            let cure = "use a little-endian file of version 2 or 3";
            return Err(unsupported(format!("GGUF version {version}"), cure).into());
        }
        let tensor_count = self.count("tensors", MAX_ENTRIES)?;
        let mut metadata = Metadata::default();
        for _ in 0..self.count("keys", MAX_ENTRIES)? {
            let (key, tag) = (self.text()?, self.u32()?);
            metadata.set(key, self.value(tag)?);
        }
        refuse_partial_models(&metadata)?;
        let mut tensors = BTreeMap::new();
        for _ in 0..tensor_count {
            let name = self.text()?;
            let stored = self.tensor(&name)?;
            if tensors.insert(name, stored).is_some() {
                return Err(damaged("two tensors have the same name").into());
            }
        }
        let alignment = metadata.size("general.alignment")?.map_or(DEFAULT_ALIGNMENT, |n| n as u64);
        if !alignment.is_power_of_two() {
            return Err(damaged(format!("the alignment is {alignment}")).into());
        }
        let data_start = (self.at as u64).next_multiple_of(alignment);
        for stored in tensors.values_mut() {
            stored.offset = stored.offset.saturating_add(data_start);
        }
        Ok(Header { metadata, tensors })
    }

    fn tensor(&mut self, name: &str) -> Step<Stored> {
        let dimensions = self.u32()?;
        if !(1..=4).contains(&dimensions) {
            return Err(damaged(format!("the tensor `{name}` has {dimensions} dimensions")).into());
        }
        let cols = self.u64()?;
        let mut rows = 1u64;
        for _ in 1..dimensions {
            rows = rows.saturating_mul(self.u64()?);
        }
        let id = self.u32()?;
        let dtype = Dtype::ALL.iter().copied().find(|&dtype| type_ids(dtype).0 == id);
        let dtype = dtype.ok_or_else(|| unknown_type(name, id))?;
        Ok(Stored { dtype, rows, cols, offset: self.u64()? })
    }

    fn value(&mut self, tag: u32) -> Step<Value> {
        Ok(match tag {
            tag::F32 => Value::Float(f32::from_le_bytes(self.array()?)),
            tag::F64 => Value::Float(f64::from_le_bytes(self.array()?) as f32),
            tag::BOOL => Value::Flag(self.array()? != [0]),
            tag::STRING => Value::Text(self.text()?),
            tag::ARRAY => self.list()?,
            _ => Value::Integer(self.integer(tag)?),
        })
    }

    /// Lists grow as their items are read, so a false count cannot reserve memory.
    fn list(&mut self) -> Step<Value> {
        let (tag, count) = (self.u32()?, self.count("items in a list", MAX_ARRAY)?);
        Ok(match tag {
            tag::STRING => Value::Texts((0..count).map(|_| self.text()).collect::<Step<_>>()?),
            tag::BOOL => self.take(count).map(|_| Value::Skipped)?,
            tag::F32 => self.take(count * 4).map(|_| Value::Skipped)?,
            tag::F64 => self.take(count * 8).map(|_| Value::Skipped)?,
            _ => Value::Integers((0..count).map(|_| self.integer(tag)).collect::<Step<_>>()?),
        })
    }

    fn integer(&mut self, tag: u32) -> Step<i64> {
        Ok(match tag {
            tag::U8 => u8::from_le_bytes(self.array()?).into(),
            tag::I8 => i8::from_le_bytes(self.array()?).into(),
            tag::U16 => u16::from_le_bytes(self.array()?).into(),
            tag::I16 => i16::from_le_bytes(self.array()?).into(),
            tag::U32 => self.u32()?.into(),
            tag::I32 => i32::from_le_bytes(self.array()?).into(),
            tag::U64 => self.u64()?.try_into().unwrap_or(i64::MAX),
            tag::I64 => i64::from_le_bytes(self.array()?),
            _ => return Err(damaged(format!("a value has the unknown type {tag}")).into()),
        })
    }

    fn count(&mut self, what: &str, most: u64) -> Step<u64> {
        match self.u64()? {
            count if count <= most => Ok(count),
            count => Err(damaged(format!("the header claims {count} {what}")).into()),
        }
    }

    fn text(&mut self) -> Step<String> {
        let len = self.u64()?;
        Ok(String::from_utf8_lossy(self.take(len)?).into_owned())
    }

    fn u32(&mut self) -> Step<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Step<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Step<[u8; N]> {
        let bytes = self.take(N as u64)?;
        Ok(std::array::from_fn(|i| bytes[i]))
    }

    fn take(&mut self, len: u64) -> Step<&'a [u8]> {
        let end = (self.at as u64).saturating_add(len);
        if end > self.bytes.len() as u64 {
            return Err(Stop::Needs(end));
        }
        let start = std::mem::replace(&mut self.at, end as usize);
        Ok(&self.bytes[start..self.at])
    }
}

fn refuse_partial_models(metadata: &Metadata) -> Parsed<()> {
    if let Some(parts @ 2..) = metadata.size("split.count")? {
        let cure = "join them with `llama-gguf-split --merge`";
        return Err(unsupported(format!("a GGUF split into {parts} files"), cure));
    }
    if metadata.text("general.type")? == Some("adapter") {
        let cure = "give a whole model, and adapters as PEFT folders";
        return Err(unsupported("a GGUF adapter", cure));
    }
    Ok(())
}

fn unknown_type(tensor: &str, id: u32) -> Fault {
    let name = match id {
        19 | 29 => "IQ1".to_owned(),
        16 | 17 | 22 => "IQ2".to_owned(),
        18 | 21 => "IQ3".to_owned(),
        _ => format!("number {id}"),
    };
    unsupported(
        format!("the type {name} of the tensor `{tensor}`"),
        "choose a Q2_K to Q6_K, IQ4_XS, IQ4_NL, Q4_0, Q8_0 or F16 file of the model",
    )
}
