// The surroundings of a script. Nothing here is trusted: the Go side checks all that it is sent.
(host => {
  "use strict";
  const { Proxy, Reflect, Promise, Object, Error, TypeError, String, Map, Set, Date } = globalThis;
  const { apply } = Reflect; // taken now, or a script could replace it and be handed a native function
  const { parse, stringify } = JSON;
  const { names, now, seed } = parse(host("setup"));

  // The engine follows chains of proxies, of bound functions and of native iterators with no
  // limit on depth, which could overflow the host's stack. It does count calls of JavaScript.
  // Atomics hold a lock of the whole process.
  for (const name of ["Proxy", "Atomics", "SharedArrayBuffer"]) delete globalThis[name];
  Function.prototype.bind = function (self, ...first) {
    const f = this;
    return function (...rest) {
      const args = [...first, ...rest];
      return new.target ? Reflect.construct(f, args) : apply(f, self, args);
    };
  };

  for (const iterator of [[].values().drop(0), Iterator.from({}), Iterator.concat()]) {
    const prototype = Object.getPrototypeOf(iterator);
    for (const key of ["next", "return"]) {
      const native = prototype[key];
      prototype[key] = function () { return apply(native, this, []); };
    }
  }

  // A script that runs again after a pause must get the same time and the same numbers.
  globalThis.Date = Date.prototype.constructor = Object.assign(function (...args) {
    if (!new.target) return String(new Date(now));
    return Reflect.construct(Date, args.length ? args : [now], new.target);
  }, { prototype: Date.prototype, parse: Date.parse, UTC: Date.UTC, now: () => now });
  let state = seed;
  Math.random = () => { // xorshift
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };

  // A result is empty until the script first looks at it, in whatever way.
  const indexOf = new WeakMap();
  const look = result => {
    const index = indexOf.get(result);
    if (index === undefined) return result;
    const { ok, ...details } = parse(host("wait", index));
    Object.assign(result, { ok, text: host("text", index) }, details);
    indexOf.delete(result);
    // What is inherited is left out when the result is printed.
    return Object.setPrototypeOf(result, { paths: [], partial: false, note: "" });
  };
  const traps = {};
  for (const trap of Reflect.ownKeys(Reflect)) {
    traps[trap] = (result, key, value) => Reflect[trap](look(result), key, value);
  }
  // await asks for "then", and that is no look.
  traps.get = (result, key) => key === "then" ? undefined : look(result)[key];

  // A call is a promise of its result, and has its fields too, for a script that forgets await.
  const resultOf = new WeakMap();
  const callPrototype = { __proto__: Promise.prototype, toJSON() { return resultOf.get(this); } };
  for (const key of ["ok", "text", "paths", "partial", "note", "exit_code"]) {
    Object.defineProperty(callPrototype, key, { get() { return resultOf.get(this)[key]; } });
  }
  const call = (name, args = {}) => {
    const empty = {}, result = new Proxy(empty, traps);
    indexOf.set(empty, host("call", name, stringify(args) ?? "null"));
    const promise = Object.setPrototypeOf(Promise.resolve(result), callPrototype);
    resultOf.set(promise, result);
    return promise;
  };

  let unknown;
  const offered = { __proto__: null };
  for (const name of names) offered[name] = args => call(name, args);
  globalThis.tools = new Proxy(offered, {
    get(_, name) {
      unknown = name in offered ? undefined : name;
      return offered[name];
    },
  });

  const plain = (_, value) => {
    if (value instanceof Map || value instanceof Set) return [...value];
    return typeof value === "bigint" || value instanceof Error ? String(value) : value;
  };
  const show = value => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return stringify(value, plain);
  };
  const log = (...values) => void host("log", values.map(show).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const fail = thrown => {
    let message = "a value that cannot be shown", stack = "";
    try {
      message = show(thrown);
      stack = String(thrown.stack ?? "");
      if (unknown && thrown instanceof TypeError) message += ` (there is no tool ${String(unknown)} here)`;
    } catch {}
    host("throw", message, stack);
  };
  const start = async script => {
    try {
      const value = await script();
      host("return", value === undefined ? "" : show(value));
    } catch (thrown) {
      fail(thrown);
    }
  };
  return { start, fail };
})
