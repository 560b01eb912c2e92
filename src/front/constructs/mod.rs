//! From parsed directives to constructs and loop requests.
