//! Bytes as text.

use std::borrow::Cow;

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
pub(crate) fn decode_as(bytes: Vec<u8>, encoding: Encoding) -> (String, Option<Encoding>) {
    let (text, used, has_errors) = encoding.decode(&bytes);
    let text = match text {
        // Copying a large file would take longer than checking it twice.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        text => text.into_owned(),
    };
    (text, has_errors.then_some(used))
}
