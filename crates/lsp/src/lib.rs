//! The language server. It shows what the store holds and what `check` finds, and works out no figure itself.
//!
//! The editor sends each open file's whole text. Results are for the text as it was at the time of their run, so an
//! [`alignment`] carries them over to the lines that are still the same.

mod alignment;
mod buffer;
mod client;
mod document;
mod generation;
mod projects;
mod reading;
mod server;

use std::path::Path;

use anyhow::{Context, Result};
use glasstest_project::Languages;
use lsp_server::Connection;

/// Serves one editor on standard input and output, and gives the exit status. `store` is relative to each project.
pub fn serve(folder: &Path, store: &Path, languages: Languages) -> Result<i32> {
    let folder = folder.canonicalize().with_context(|| format!("can't open the folder {}", folder.display()))?;
    let (connection, threads) = Connection::stdio();
    let ending = client::Client::greet(connection).map(|client| {
        let folders = [&[folder], client.folders.as_slice()].concat();
        server::Server::new(client, projects::Projects::new(folders, store.into(), languages)).run()
    });
    let advice = "`glasstest lsp` is for an editor to start, and speaks the Language Server Protocol";
    match ending {
        // The thread that reads would wait for more.
        Err(error) if !error.channel_is_disconnected() => Err(error).context(advice),
        _ => {
            threads.join().context(advice).map(|()| if ending.is_ok_and(|was_shut_down| was_shut_down) { 0 } else { 1 })
        }
    }
}
