//! Directive text to clauses, and which clause is legal where.
