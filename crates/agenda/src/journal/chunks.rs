//! Stores large states as content-defined chunks named by their hash, so that similar states share most of their files.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use data_encoding::HEXLOWER;
use fastcdc::v2020::FastCDC;

use crate::private_files;

const AVERAGE_BYTES: usize = 256 << 10;

pub struct Chunks {
    pub folder: PathBuf,
}

fn name_of(chunk: &[u8]) -> String {
    HEXLOWER.encode(&model::digest::<20>(chunk))
}

impl Chunks {
    /// Returns their names in order, once they would survive a power cut.
    pub fn store(&self, bytes: &[u8]) -> io::Result<Vec<String>> {
        private_files::create_folder(&self.folder)?;
        let store = |cut: fastcdc::v2020::Chunk| {
            let chunk = &bytes[cut.offset..][..cut.length];
            let name = name_of(chunk);
            if !self.folder.join(&name).exists() {
                private_files::replace(&self.folder.join(&name), |out| out.write_all(chunk))?;
            }
            Ok(name)
        };
        FastCDC::new(bytes, AVERAGE_BYTES / 4, AVERAGE_BYTES, AVERAGE_BYTES * 4).map(store).collect()
    }

    pub fn load(&self, names: &[String]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for name in names {
            match std::fs::read(self.folder.join(name)) {
                Ok(chunk) if name_of(&chunk) == *name => bytes.extend(chunk),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => return Err(damaged()),
            }
        }
        Ok(bytes)
    }

    pub fn keep_only(&self, used: &HashSet<String>) -> io::Result<()> {
        for entry in std::fs::read_dir(&self.folder)? {
            let entry = entry?;
            if !used.contains(&*entry.file_name().to_string_lossy()) {
                std::fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

pub fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}
