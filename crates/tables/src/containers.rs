//! What a file's bytes hold: text, which may be compressed, or a workbook.

use std::io::{ErrorKind, Read};

use crate::content::Content;
use crate::decoding::{Encoding, decode_as};
use crate::limits::{self, NO_MEMORY};
use crate::{Options, workbook};

/// Binary formats have a zero byte well within this many.
const ZERO_WITHIN: usize = 8000;
/// How FITS and PDF start. They are binary too, after pages of text.
const TEXT_LIKE: [&str; 2] = ["SIMPLE  =", "%PDF-"];
/// The most bytes of UTF-8 that one byte is decoded to.
const DECODED_BYTES: usize = 3;

fn gunzip(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let allowance = limits::allowance(bytes.len());
    let mut unpacked = Vec::new();
    match flate2::read::MultiGzDecoder::new(bytes).take(allowance as u64 + 1).read_to_end(&mut unpacked) {
        Ok(length) if length > allowance => Err(limits::over_allowance()),
        Ok(_) => {
            unpacked.shrink_to_fit();
            Ok(unpacked)
        }
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(NO_MEMORY.into()),
        Err(error) => Err(format!("is a damaged gzip file: {error}")),
    }
}

/// The content, and its encoding if some bytes had no meaning in it. An error follows the file's name.
pub(crate) fn open(bytes: Vec<u8>, options: &Options) -> Result<(Content, Option<Encoding>), String> {
    let bytes = if bytes.starts_with(&[0x1f, 0x8b]) { gunzip(&bytes)? } else { bytes };
    if let [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] = bytes[..] {
        return Ok((Content::Sheet(workbook::sheet(&bytes, options.sheet.as_deref())?), None));
    }
    let encoding = options.encoding.unwrap_or(encoding_rs::UTF_8);
    let (start, ..) = encoding.decode(&bytes[..bytes.len().min(ZERO_WITHIN)]);
    if start.contains('\0') || TEXT_LIKE.iter().any(|mark| start.starts_with(mark)) {
        return Err("is a binary file, not text or a workbook. Export its table as CSV".into());
    }
    let is_copied = !bytes.is_ascii() || !encoding.is_ascii_compatible();
    if is_copied && !limits::has_room(DECODED_BYTES * bytes.len()) {
        return Err(NO_MEMORY.into());
    }
    let (text, misfit) = decode_as(bytes, encoding);
    Ok((Content::Text(text), misfit))
}
