//! What the tools and the commands say, as data and as text.

pub mod advice;
pub mod calendar;
pub mod effect;
pub mod event;
pub mod fit;
mod forms;
pub mod outcome;
pub mod page;
pub mod receipt;
pub mod room;
pub mod schema;
pub mod task;
pub mod text;
pub mod times;
pub mod waiting;

pub use self::forms::{Reply, Shape, as_sent};
