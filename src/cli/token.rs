use model::Result;

use crate::mcp::token;
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Arguments {
    /// Replace the token first
    #[arg(long)]
    new: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = Paths::find()?.token;
    if arguments.new {
        token::renew(&path)?;
        super::report("note", "a server that is running keeps the old token until you restart it");
    }
    super::print(&token::get(&path)?)
}
