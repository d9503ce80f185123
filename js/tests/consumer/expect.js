// Assertions that run in Node and in a browser alike.

export function equal(actual, expected, label = "value") {
  const [found, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  if (found !== wanted) throw new Error(`${label}: expected ${wanted}, found ${found}`);
}

/** Gives the error. */
export async function rejects(call, errorClass, pattern) {
  const error = await call().then(
    () => new Error("nothing"),
    (thrown) => thrown,
  );
  if (error.constructor === errorClass && pattern.test(String(error))) return error;
  throw new Error(`${call} should throw ${errorClass.name} ${pattern}, but threw ${error.stack}`);
}

export function throws(call, errorClass, pattern) {
  try {
    call();
  } catch (error) {
    const exact = error instanceof Error && error.constructor === errorClass;
    if (exact && pattern.test(String(error))) return;
    throw new Error(`${call} should throw ${errorClass.name} ${pattern}, but threw ${error}`);
  }
  throw new Error(`${call} did not throw`);
}
