//! Changing files so that neither a reader nor a power cut meets half of one.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use model::Error;
use model::limits::Limit;
use tempfile::NamedTempFile;

/// Well under a source's time limit, so that a locked folder gives a plain failure and not an unknown outcome.
const LOCK_PATIENCE: Limit = Limit::seconds(10);
/// Other vdir programs pass over names that end in `.tmp`.
const SCRATCH_PREFIX: &str = ".calendar-mcp-";
const SCRATCH_SUFFIX: &str = ".tmp";

pub fn is_scratch(name: &str) -> bool {
    name.starts_with(SCRATCH_PREFIX) && name.ends_with(SCRATCH_SUFFIX)
}

/// Writes `bytes` to a temporary file in `folder`. The caller has to sync it.
pub fn write_scratch(folder: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // Who may read an event is up to its folder and the umask, as with any other program's files.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if permissions.is_some() {
        0o600
    } else {
        0o666
    }));
    let mut scratch = builder.prefix(SCRATCH_PREFIX).suffix(SCRATCH_SUFFIX).tempfile_in(folder)?;
    scratch.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        scratch.as_file().set_permissions(permissions)?;
    }
    Ok(scratch)
}

/// Makes "check, then replace" one step for every process of ours, even ones with different journals.
pub fn lock(folder: &Path) -> io::Result<File> {
    let handle = if cfg!(unix) {
        File::open(folder)?
    } else {
        File::options().append(true).read(true).create(true).open(folder.join(".calendar-mcp.lock"))?
    };
    let deadline = Instant::now() + LOCK_PATIENCE.get();
    loop {
        match handle.try_lock() {
            Ok(()) => return Ok(handle),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(1)),
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another program keeps it locked. Try again shortly"));
            }
            // Network file systems lock only files that are open for writing. The journal's lock still holds there.
            Err(TryLockError::Error(error))
                if cfg!(unix)
                    && (error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(EBADF)) =>
            {
                return Ok(handle);
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

const EBADF: i32 = 9;

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    folder.ancestors().skip(1).take(2).try_for_each(sync_folder)
}

pub fn unconfirmed(folder: &Path, error: &io::Error) -> Error {
    Error::unknown_outcome(format!("the disk did not confirm the write in {}: {error}", folder.display()))
}
