pub mod public {}
