//! TensorBoard's event records. Scalars take three small protobuf messages, spelt out here.

use crc::{CRC_32_ISCSI, Crc, Table};

pub(super) static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISCSI);

/// A file's first record.
pub(super) fn opening(time: f64) -> Vec<u8> {
    record(time, &nested(3, b"brain.Event:2"))
}

pub(super) fn scalars(time: f64, step: usize, values: &[(String, f32)]) -> Vec<u8> {
    let value = |(tag, value): &(String, f32)| {
        let simple_value = [&[2 << 3 | 5][..], &value.to_le_bytes()].concat();
        nested(1, &[nested(1, tag.as_bytes()), simple_value].concat())
    };
    let summary: Vec<u8> = values.iter().flat_map(value).collect();
    record(time, &[vec![2 << 3], varint(step), nested(5, &summary)].concat())
}

/// An `Event`, framed by its length and by checksums.
fn record(time: f64, fields: &[u8]) -> Vec<u8> {
    let event = [&[1 << 3 | 1][..], &time.to_le_bytes(), fields].concat();
    let length = (event.len() as u64).to_le_bytes();
    let masked =
        |bytes: &[u8]| CRC.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    [&length[..], &masked(&length), &event, &masked(&event)].concat()
}

fn nested(field: u8, bytes: &[u8]) -> Vec<u8> {
    [&[field << 3 | 2], &varint(bytes.len())[..], bytes].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
