//! What the user or the caller has been shown of a write, and has agreed to. It is kept in files, so that one process
//! can ask and another can answer, and so that neither a restart nor a new config forgets it.

mod released;
mod shown;
mod store;
mod terms;
mod waiting;

pub(crate) use self::store::ApprovalFiles;
pub use self::store::Approvals;
pub(crate) use self::terms::Terms;
pub use self::waiting::{APPROVAL_MINUTES, Waiting};
