//! Text, HTML and exchange formats.
