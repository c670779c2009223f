import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
/** It holds the message's number, which no other message under that key has. */
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Makes messages that only holders of its key can read or forge. Without passwords, NATS is open to every local user. */
export class Sealer {
  readonly key = randomBytes(KEY_BYTES);
  private count = 0n;

  seal(plain: Uint8Array): Buffer {
    const nonce = Buffer.alloc(NONCE_BYTES);
    nonce.writeBigUInt64BE(++this.count);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }
}

/** Reads one sealer's messages, each at most once and in order. */
export class Opener {
  private lastNumber = 0n;

  constructor(readonly key: Uint8Array) {}

  /** Undefined for a message that is not that sealer's, or is sent again. */
  open(sealed: Uint8Array): Buffer | undefined {
    try {
      const nonce = Buffer.from(sealed.subarray(0, NONCE_BYTES));
      const number = nonce.readBigUInt64BE();
      if (number <= this.lastNumber) return undefined;
      const decipher = createDecipheriv(CIPHER, this.key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      const plain = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
      this.lastNumber = number;
      return plain;
    } catch {
      return undefined;
    }
  }
}
