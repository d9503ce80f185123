// All that a component can ask for. The stock WASI shim keeps one file system for the whole program,
// and has no place to judge a path by the call that names it.

import { type Context, refusal } from "./context.js";
import { ROOT } from "./disk.js";
import { Descriptor, DirectoryEntryStream, fileModes } from "./filesystem.js";
import { httpImports } from "./http.js";
import { InputStream, IoError, OutputStream, Pollable, poll } from "./io.js";

/** The most that `getRandomValues` fills in one call, and that a guest may ask for. */
const RANDOM_CHUNK = 65536;
const MOST_RANDOM_BYTES = 64 << 20;

export function hostImports(context: Context): object {
  const timed =
    <A extends unknown[], R>(work: (...parameters: A) => R) =>
    (...parameters: A): R => {
      context.requireTime();
      return work(...parameters);
    };
  const write = timed((bytes: Uint8Array) => context.log(bytes));
  const log = (): OutputStream => new OutputStream(context, write);
  const [getBytes, getNumber] = [timed(randomBytes), timed(randomNumber)];
  const refuseSocket = (): never => {
    context.guard.refuse("open", "a socket", false);
    throw refusal("access-denied");
  };
  const refuseAws = (): never => {
    throw refusal({ tag: "denied", val: context.guard.refuse("reach", "AWS", false) });
  };
  const Network = class {};
  const known: Record<string, object> = {
    "gabion:provider/aws": { send: refuseAws, region: refuseAws, destination: refuseAws },
    "gabion:provider/file-modes": fileModes(context),
    "gabion:provider/process": {
      run({ argv }: { argv: string[] }): never {
        throw refusal({ tag: "denied", val: context.guard.refuse("run", argv[0] ?? "", true) });
      },
    },
    "gabion:provider/step": {
      idempotencyToken: () => context.guard.token(),
      finishesCreate: () => context.guard.finishes_create(),
      keptInputs: () => context.guard.kept_inputs(),
      remainingMs() {
        const remaining = context.guard.remaining_ms();
        return remaining === undefined ? undefined : BigInt(Math.floor(remaining));
      },
      checkpoint: (outputs: string) => context.guard.checkpoint(outputs),
    },
    "wasi:cli/environment": {
      getEnvironment: () => [],
      getArguments: () => [],
      initialCwd: () => ROOT,
    },
    "wasi:cli/stdin": { getStdin: () => new InputStream(context, () => new Uint8Array()) },
    "wasi:cli/stdout": { getStdout: log },
    "wasi:cli/stderr": { getStderr: log },
    "wasi:cli/terminal-stdin": { getTerminalStdin: () => undefined },
    "wasi:cli/terminal-stdout": { getTerminalStdout: () => undefined },
    "wasi:cli/terminal-stderr": { getTerminalStderr: () => undefined },
    "wasi:clocks/monotonic-clock": {
      now: timed(() => BigInt(Math.floor(performance.now() * 1e6))),
      resolution: () => 1_000_000n,
      subscribeInstant: (when: bigint) => new Pollable(context, Number(when) / 1e6),
      subscribeDuration: (time: bigint) =>
        new Pollable(context, performance.now() + Number(time) / 1e6),
    },
    "wasi:clocks/wall-clock": {
      now: timed(() => datetime(Date.now())),
      resolution: () => datetime(1),
    },
    "wasi:filesystem/preopens": {
      getDirectories: () => [[new Descriptor(context, "/", { read: true }), "/"]],
    },
    "wasi:filesystem/types": {
      Descriptor,
      DirectoryEntryStream,
      filesystemErrorCode: (error: IoError) => error.code,
    },
    "wasi:io/error": { Error: IoError },
    "wasi:io/poll": { Pollable, poll },
    "wasi:io/streams": { InputStream, OutputStream },
    "wasi:random/random": { getRandomBytes: getBytes, getRandomU64: getNumber },
    "wasi:random/insecure": {
      getInsecureRandomBytes: getBytes,
      getInsecureRandomU64: getNumber,
    },
    "wasi:random/insecure-seed": { insecureSeed: () => [randomNumber(), randomNumber()] },
    "wasi:sockets/network": { Network },
    "wasi:sockets/instance-network": { instanceNetwork: () => new Network() },
    "wasi:sockets/ip-name-lookup": { resolveAddresses: refuseSocket },
    "wasi:sockets/tcp-create-socket": { createTcpSocket: refuseSocket },
    "wasi:sockets/udp-create-socket": { createUdpSocket: refuseSocket },
    ...httpImports(context),
  };
  return withFallback({}, (name) =>
    withFallback(own(known, name) ?? {}, (member) => absent(name, member)),
  );
}

/** A component may import much that it never calls, so only the call is an error. */
function absent(name: string, member: string): unknown {
  if (/^[A-Z]/.test(member)) return class {};
  return () => {
    throw new Error(`it called ${member} of ${name}, which JavaScript does not offer`);
  };
}

/** A guest chooses the names, so what an object only inherits must stay out of its reach. */
function withFallback(members: object, fallback: (name: string) => unknown): object {
  return new Proxy({}, { get: (_, name) => own(members, String(name)) ?? fallback(String(name)) });
}

function own(members: object, name: string): object | undefined {
  return Object.hasOwn(members, name) ? (members as Record<string, object>)[name] : undefined;
}

function datetime(milliseconds: number): { seconds: bigint; nanoseconds: number } {
  return {
    seconds: BigInt(Math.floor(milliseconds / 1000)),
    nanoseconds: (milliseconds % 1000) * 1e6,
  };
}

function randomBytes(length: bigint): Uint8Array {
  if (length > MOST_RANDOM_BYTES) throw new Error("it asked for too many random bytes");
  const bytes = new Uint8Array(Number(length));
  for (let at = 0; at < bytes.length; at += RANDOM_CHUNK)
    crypto.getRandomValues(bytes.subarray(at, at + RANDOM_CHUNK));
  return bytes;
}

function randomNumber(): bigint {
  return new DataView(randomBytes(8n).buffer).getBigUint64(0);
}
