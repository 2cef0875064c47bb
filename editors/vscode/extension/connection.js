// JSON-RPC with a child process. Microsoft's client library is not in Debian, and the build fetches nothing.
"use strict";
// @ts-ignore Node's types are not installed
const { spawn } = require("child_process");
// @ts-ignore
const { Buffer } = require("buffer");

class Connection {
    /**
     * @param {string} command
     * @param {(method: string, parameters: any) => void} onNotice
     * @param {(reason: string) => void} onEnd
     */
    constructor(command, onNotice, onEnd) {
        /** @type {Map<number, (result: any) => void>} */
        this.waiting = new Map();
        this.lastId = 0;
        this.hasEnded = false;
        this.received = Buffer.alloc(0);
        this.onNotice = onNotice;
        this.child = spawn(command, [], { stdio: ["pipe", "pipe", "inherit"] });
        /** @param {string} reason */
        const end = (reason) => {
            if (!this.hasEnded)
                onEnd(reason);
            this.hasEnded = true;
            this.waiting.forEach((resolve) => resolve(null));
        };
        this.child.on("error", (/** @type {Error} */ error) => end(error.message));
        this.child.on("exit", (/** @type {any} */ code, /** @type {any} */ signal) => end(signal ?? `status ${code}`));
        this.child.stdin.on("error", () => {}); // one of the two above says why
        this.child.stdout.on("data", (/** @type {any} */ bytes) => this.receive(bytes));
    }

    /** @param {any} bytes */
    receive(bytes) {
        this.received = Buffer.concat([this.received, bytes]);
        for (let gap; (gap = this.received.indexOf("\r\n\r\n")) >= 0;) {
            const end = gap + 4 + Number(this.received.toString("ascii", 0, gap).split(":")[1]);
            if (this.received.length < end)
                return;
            const message = JSON.parse(this.received.toString("utf8", gap + 4, end));
            this.received = this.received.subarray(end);
            if (message.method)
                this.onNotice(message.method, message.params);
            this.waiting.get(message.id)?.(message.result ?? null);
            this.waiting.delete(message.id);
        }
    }

    /** @param {string} method @param {object} [params] @param {number} [id] */
    send(method, params, id) {
        const body = JSON.stringify({ jsonrpc: "2.0", id, method, params });
        this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    }

    /** @param {string} method @param {object} [params] @returns {Promise<any>} null if there is no answer */
    ask(method, params) {
        return new Promise((resolve) => {
            if (this.hasEnded)
                return resolve(null);
            this.waiting.set(++this.lastId, resolve);
            this.send(method, params, this.lastId);
        });
    }

    close() {
        this.hasEnded = true;
        this.send("shutdown", undefined, ++this.lastId);
        this.send("exit");
    }
}

module.exports = { Connection };
