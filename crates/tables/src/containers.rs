//! What a file's bytes hold: text, which may be compressed, or a workbook.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use crate::document::Content;
use crate::limits::{self, NO_MEMORY};
use crate::{Options, workbook};

/// Binary formats have a zero byte well within this many.
const ZERO_WITHIN: usize = 8000;
/// How FITS and PDF start. They are binary too, after pages of text.
const TEXT_LIKE: [&str; 2] = ["SIMPLE  =", "%PDF-"];
/// The most bytes of UTF-8 that one byte is decoded to.
const DECODED_BYTES: usize = 3;

/// How a file's bytes stand for letters.
pub type Encoding = &'static encoding_rs::Encoding;

/// The encoding with this name, such as "windows-1252".
pub fn encoding(label: &str) -> Option<Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
}

/// A file's text: UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decode(bytes: Vec<u8>) -> String {
    decode_as(bytes, encoding_rs::UTF_8).0
}

/// The text, and the encoding if some bytes had no meaning in it.
fn decode_as(bytes: Vec<u8>, encoding: Encoding) -> (String, Option<Encoding>) {
    let (text, used, has_errors) = encoding.decode(&bytes);
    let text = match text {
        // Copying a large file would take longer than checking it twice.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        text => text.into_owned(),
    };
    (text, has_errors.then_some(used))
}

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
