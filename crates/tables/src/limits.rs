//! How much memory a file may take.

/// Far more than a row of the widest real table.
pub(crate) const MAX_LINE_BYTES: usize = 8_000_000;
/// More than a column for every gene.
pub(crate) const MAX_COLUMNS: usize = 100_000;

/// Real tables pack by about 3 to 30 times.
const MAX_PACKING: usize = 100;
/// Up to this size a file is harmless however tightly it was packed.
const ALWAYS_UNPACKED: usize = 100_000_000;

pub(crate) const NO_MEMORY: &str = "is too large for the memory that is free";

/// The most bytes that a compressed file of this size may unpack to.
pub(crate) fn allowance(packed: usize) -> usize {
    packed.saturating_mul(MAX_PACKING).max(ALWAYS_UNPACKED)
}

/// What is wrong with a file that exceeds its allowance.
pub(crate) fn over_allowance() -> String {
    let megabytes = ALWAYS_UNPACKED / 1_000_000;
    format!(
        "unpacks to over {megabytes} MB and over {MAX_PACKING} times its size. \
         If it really is a table, give it as plain text"
    )
}

/// Asks before work whose own allocations would abort the process if they failed.
pub(crate) fn has_room(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(bytes).is_ok();
    // The compiler may leave out an allocation that is never used.
    std::hint::black_box(&probe);
    has_room
}

/// An empty list that will not need to grow.
pub(crate) fn reserved<T>(length: usize) -> Option<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length).ok().map(|()| list)
}
