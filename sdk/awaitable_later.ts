/** For a promise that its caller may await only later: a failure in between must not end the process. */
export function awaitableLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
