/* Without braces, the statement after the directive would stop being the body of the `if`. */
int main(int argc, char **argv) {
  if (argc > 1)
#pragma acc wait /* expect-error: misplaced-directive */
    return argv[1][0];
  return 0;
}
