// Moves text to Rust and back through the one buffer of `js/buffer`.

import { checkedString } from "./boundary.js";

/** Up to this length, a loop moves ASCII sooner than a call of the encoder or the decoder. */
const SHORT = 40;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** By length, arrays to hand to `String.fromCharCode`. */
const codes = Array.from({ length: SHORT + 1 }, (_, length) => new Array<number>(length).fill(0));

interface Exports {
  readonly memory: WebAssembly.Memory;
  readonly reserve: (length: number) => number;
}

/** Each `put` writes at an offset, keeps what is before it, and gives the offset of its end. */
export function bufferOf({ memory, reserve }: Exports) {
  let bytes = new Uint8Array(memory.buffer);

  /** The address of the buffer in `bytes`, once it has this length. */
  function address(length: number): number {
    const start = reserve(length) >>> 0;
    // When memory grows, its old views become empty.
    if (bytes.length === 0) bytes = new Uint8Array(memory.buffer);
    return start;
  }

  /** Refuses what `checkedString` refuses. */
  function put(value: unknown, name: string, offset = 0): number {
    if (typeof value === "string" && value.length <= SHORT) {
      const { length } = value;
      const start = address(offset + length) + offset;
      const target = bytes;
      let all = 0;
      for (let index = 0; index < length; index++) {
        const code = value.charCodeAt(index);
        target[start + index] = code;
        all |= code;
      }
      if (all < 0x80) return offset + length;
    }
    return encode(checkedString(value, name), offset);
  }

  function encode(text: string, offset: number): number {
    // A unit takes up to three bytes. A long text is first given room for ASCII, to spare memory.
    const room = Math.min(3 * text.length, text.length + 1024);
    const start = address(offset + room) + offset;
    const { read, written } = encoder.encodeInto(text, bytes.subarray(start, start + room));
    return read === text.length ? offset + written : encode(text.slice(read), offset + written);
  }

  /** One of several texts, after a byte that no UTF-8 has. */
  function putField(value: unknown, name: string, offset: number): number {
    const start = address(offset + 1);
    bytes[start + offset] = 0xff;
    return put(value, name, offset + 1);
  }

  function putBytes(source: Uint8Array): number {
    const start = address(source.length);
    bytes.set(source, start);
    return source.length;
  }

  /** The answer of this length that Rust has left. */
  function take(length: number): string {
    const start = address(0);
    const units = codes[length];
    if (units) {
      const source = bytes;
      let all = 0;
      for (let index = 0; index < length; index++) {
        const code = source[start + index] as number;
        units[index] = code;
        all |= code;
      }
      if (all < 0x80) return String.fromCharCode.apply(null, units);
    }
    return decoder.decode(bytes.subarray(start, start + length));
  }

  return { put, putField, putBytes, take };
}
