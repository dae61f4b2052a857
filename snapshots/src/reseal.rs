//! Forging checksums, for the tests and fuzzers that aim at the validators behind them.

use rkyv::rancor;

use crate::format::{ALIGN, ArchivedDirectory, Header, checksum};

/// Makes the header and every checksum agree with what `file` now holds. `None` if its directory is past repair.
pub fn reseal(file: &mut [u8]) -> Option<()> {
    let header: Header = bytemuck::pod_read_unaligned(file.get(..Header::LEN)?);
    let end = Header::LEN.checked_add(header.directory_len.to_native().try_into().ok()?)?;
    let directory = rkyv::access::<ArchivedDirectory, rancor::Failure>(file.get(Header::LEN..end)?).ok()?;
    let mut sums = Vec::new();
    for part in directory.parts.iter() {
        let rest = file.get(end.next_multiple_of(ALIGN)..)?.get(part.offset.to_native().try_into().ok()?..)?;
        let place = (&raw const part.checksum).addr() - file.as_ptr().addr();
        sums.push((place, checksum(rest.get(..part.len.to_native().try_into().ok()?)?).to_le_bytes()));
    }
    for (place, sum) in sums {
        file[place..][..sum.len()].copy_from_slice(&sum);
    }
    let header = Header::new(file.len() as u64, &file[Header::LEN..end]);
    file[..Header::LEN].copy_from_slice(bytemuck::bytes_of(&header));
    Some(())
}
