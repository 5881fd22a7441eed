use model::Result;

use super::receipt::{Item, Receipt};

/// A front that shows items to a person, and then what became of them.
pub trait Witness: Send + Sync {
    /// Hears each item that a write names, in the very state that the write would replace. An error stops the write.
    fn check(&self, found: &Item) -> Result<()>;

    fn hear(&self, receipt: &Receipt);
}
