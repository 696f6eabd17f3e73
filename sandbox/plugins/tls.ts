import { createHash, generateKeyPair, type KeyPairKeyObjectResult } from "node:crypto";
import { promisify } from "node:util";
import type { Json } from "../cloud/json";
import { generatedValue } from "./generated";
import type { Plugin } from "./provider";
import { secret } from "./values";

const makePair = promisify(generateKeyPair);

/** Off the main thread, which also serves the clouds. The real plugin holds up no other. */
function generate({ algorithm, rsaBits }: Json): Promise<KeyPairKeyObjectResult> {
  if (algorithm === "RSA") return makePair("rsa", { modulusLength: Number(rsaBits) });
  if (algorithm === "ED25519") return makePair("ed25519");
  throw new Error(`The sandbox makes keys whose algorithm is RSA or ED25519; got ${JSON.stringify(algorithm)}.`);
}

const privateKey = generatedValue({ rsaBits: 2048, ecdsaCurve: "P224" }, async (settings) => {
  const { default: sshpk } = await import("sshpk");
  const pair = await generate(settings);
  const pkcs8 = pair.privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const pem = settings.algorithm === "RSA" ? pair.privateKey.export({ type: "pkcs1", format: "pem" }) : pkcs8;
  const publicKeyPem = pair.publicKey.export({ type: "spki", format: "pem" }).toString();
  const key = sshpk.parsePrivateKey(pkcs8, "pem");
  key.comment = "";
  return {
    id: createHash("sha1").update(publicKeyPem).digest("hex"),
    outputs: {
      privateKeyPem: secret(pem),
      privateKeyPemPkcs8: secret(pkcs8),
      privateKeyOpenssh: secret(key.toString("openssh")),
      publicKeyPem,
      // The real provider ends the line, which trips programs that forget to trim it.
      publicKeyOpenssh: `${key.toPublic().toString("ssh").split(" ", 2).join(" ")}\n`,
      publicKeyFingerprintMd5: key.fingerprint("md5").toString(),
      publicKeyFingerprintSha256: key.fingerprint("sha256").toString(),
    },
  };
});

export const tlsPlugin: Plugin = {
  name: "tls",
  configure: () => ({ resources: { "tls:index/privateKey:PrivateKey": privateKey } }),
};
