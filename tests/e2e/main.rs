//! Tests through the real binary, each in a temporary home folder.

mod commands;
mod contract;
mod corpus;
mod creating;
mod definitions;
mod durability;
mod editing;
mod files;
mod free_time;
mod gates;
mod journal;
mod model_test;
mod privacy;
mod protocol;
mod reading;
mod searching;
mod support;
