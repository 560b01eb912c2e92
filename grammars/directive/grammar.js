// The shape of an OpenACC or OpenMP directive: a sentinel, then words that may have arguments.
//
// Words are not keywords here. src/directive looks them up, which lets it explain a misspelt or misplaced one.
// An expression is only a balanced run of tokens: its own language parses it later.
// After an edit, run `tree-sitter generate` in this folder.

const separated = (rule, separator) => seq(rule, repeat(seq(separator, rule)));

// The languages differ only in their string literals, so each gets its own copy of the rules, under shared names.
function dialect(prefix, string) {
  const own = ($, name) => $[`${prefix}_${name}`];
  const node = ($, name) => alias(own($, name), $[name]);
  const term = $ => choice($._token, $[`_${prefix}_string`], $[`_${prefix}_group`]);
  const inside = $ => repeat(choice(term($), ',', ':'));
  return {
    [`${prefix}_clause`]: $ => seq($.word, optional(node($, 'arguments'))),
    [`${prefix}_arguments`]: $ => seq('(', optional(separated(node($, 'argument'), ',')), ')'),
    // Modifiers come first: `readonly: a`, `+: total`, `devnum: 1: queues: 2`.
    [`${prefix}_argument`]: $ => separated(node($, 'phrase'), ':'),
    [`${prefix}_phrase`]: $ => repeat1(term($)),
    [`_${prefix}_group`]: $ => choice(seq('(', inside($), ')'), seq('[', inside($), ']'), seq('{', inside($), '}')),
    [`_${prefix}_string`]: _ => token(string),
  };
}

const clauses = ($, clause) => repeat(choice(alias(clause, $.clause), ','));

module.exports = grammar({
  name: 'directive',

  rules: {
    directive: $ => choice(
      seq(choice('!$acc', '!$omp'), clauses($, $.fortran_clause)),
      seq('#pragma', choice('acc', 'omp'), clauses($, $.c_clause)),
    ),

    ...dialect('fortran', choice(/'[^']*'/, /"[^"]*"/)),
    ...dialect('c', choice(/'([^'\\]|\\.)*'/, /"([^"\\]|\\.)*"/)),

    word: _ => /[A-Za-z_][A-Za-z0-9_]*/,
    _token: _ => /[^()\[\]{},:'"\s]+/,
  },
});
