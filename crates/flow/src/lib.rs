//! Flow analyses over the model.
