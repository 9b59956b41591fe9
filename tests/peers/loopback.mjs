// Preloaded into a peer that would listen on every interface: keeps it on loopback, on a free
// port, and prints that port.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (_port, ready) {
  this.once("listening", () => console.log(`port ${this.address().port}`));
  return listen.call(this, 0, "127.0.0.1", ready);
};
