// As much of `wasi:http` as it takes to make a request and have it refused by name.

import { type Context, refusal } from "./context.js";
import { OutputStream } from "./io.js";

type Variant = { tag: string; val?: string };

export function httpImports(context: Context): Record<string, object> {
  class Fields {
    static fromList(): Fields {
      return new Fields();
    }
    set(): void {}
    append(): void {}
  }

  class OutgoingBody {
    static finish(): void {}
    write(): OutputStream {
      return new OutputStream(context, () => {});
    }
  }

  class OutgoingRequest {
    protocol = "https";
    host = "";
    setMethod(): void {}
    setScheme(scheme: Variant | undefined): void {
      this.protocol = scheme?.val ?? scheme?.tag.toLowerCase() ?? "https";
    }
    setAuthority(authority: string | undefined): void {
      // What comes before an `@` is often a secret.
      this.host = authority?.replace(/^.*@/s, "") ?? "";
    }
    setPathWithQuery(): void {}
    body(): OutgoingBody {
      return new OutgoingBody();
    }
  }

  class RequestOptions {
    setConnectTimeout(): void {}
    setFirstByteTimeout(): void {}
    setBetweenBytesTimeout(): void {}
  }

  const handle = ({ protocol, host }: OutgoingRequest): never => {
    context.guard.refuse("send a request to", `${protocol}://${host}`, false);
    throw refusal({ tag: "HTTP-request-denied" });
  };
  return {
    "wasi:http/types": {
      Fields,
      OutgoingBody,
      OutgoingRequest,
      RequestOptions,
      httpErrorCode: () => undefined,
    },
    "wasi:http/outgoing-handler": { handle },
  };
}
