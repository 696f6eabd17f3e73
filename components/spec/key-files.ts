import * as fs from "node:fs";
import { createRequire } from "node:module";
import type * as Sshpk from "sshpk";
import { CLOUDS } from "./clouds";
import { decodeText } from "./text";
import type { Cloud } from "./types";

export interface KeyFault {
  key: "privateKeyFile" | "publicKeyFile";
  message: string;
}

// Most specs name no key, and `muster check` should not wait for the parser.
const sshpk = (): typeof Sshpk => createRequire(__filename)("sshpk");

function readPrivateKey(file: string): Sshpk.PrivateKey {
  return sshpk().parsePrivateKey(fs.readFileSync(file), "auto");
}

/** The public half of a private key file, as a line of `authorized_keys` with no comment. */
export function publicKeyOf(privateKeyFile: string): string {
  return readPrivateKey(privateKeyFile).toPublic().toString("ssh").split(" ", 2).join(" ");
}

const PUBLIC_KEY_LINE =
  /^(ssh-(?:ed25519|rsa)|ecdsa-sha2-nistp\d+|sk-[\w-]+@openssh\.com)\s+(AAAA[\w+/]+=*)(?:\s(?!.*AAAA).*)?$/;
const FEWEST_RSA_BITS = 2048;

/** A line of a `.pub` file without its comment, or why it is none. No message quotes it. */
export function readPublicKey(text: string): { key: string; fault?: never } | { key?: never; fault: string } {
  const remedy = "paste the one line of their .pub file, which starts like ssh-ed25519 AAAA";
  if (/PRIVATE KEY|PuTTY-User-Key/.test(text))
    return { fault: `is a private key, which its owner should now replace; ${remedy}` };
  const [, type = "", data = ""] = PUBLIC_KEY_LINE.exec(text.trim()) ?? [];
  if (!type) return { fault: `is not one public key; ${remedy}` };
  const key = `${type} ${data}`;
  // The parser does not know the keys of hardware tokens.
  if (type.startsWith("sk-") && Buffer.from(data, "base64").includes(type)) return { key };
  try {
    const parsed = sshpk().parseKey(key, "ssh");
    const isWeak = parsed.type === "rsa" && parsed.size < FEWEST_RSA_BITS;
    return isWeak ? { fault: `has only ${parsed.size} bits; have them make one with ssh-keygen -t ed25519` } : { key };
  } catch {
    return { fault: `is cut short or garbled; ${remedy}` };
  }
}

/** Why these files cannot serve as the cluster's key pair, if they cannot. No message quotes their content. */
export function keyPairFault(privateFile: string, publicFile: string | undefined, cloud: Cloud): KeyFault | undefined {
  const privateFault = (message: string): KeyFault => ({ key: "privateKeyFile", message: `${privateFile} ${message}` });
  let key: Sshpk.PrivateKey;
  try {
    key = readPrivateKey(privateFile);
  } catch (error) {
    return error instanceof sshpk().KeyEncryptedError
      ? privateFault("has a passphrase, which the head cannot type; use a key without one, or let Muster generate it")
      : privateFault("cannot be read as a private key; name a file that ssh-keygen made");
  }
  const objection = CLOUDS[cloud].keyObjection(key);
  if (objection) return privateFault(`is a ${key.size}-bit ${key.type} key; ${objection}`);
  if (publicFile === undefined) return undefined;
  const remedy = `make it again with: ssh-keygen -y -f ${privateFile}`;
  try {
    if (key.fingerprint().matches(sshpk().parseKey(decodeText(fs.readFileSync(publicFile)), "auto"))) return undefined;
    return { key: "publicKeyFile", message: `${publicFile} does not belong to the private key; ${remedy}` };
  } catch {
    return { key: "publicKeyFile", message: `${publicFile} cannot be read as a public key; ${remedy}` };
  }
}
