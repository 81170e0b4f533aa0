/** What the C++ addon exports. Each part declares its own members, in a typings/addon*.d.ts of its own. */
declare namespace MqoaNative {
  interface Addon {
    readonly napiVersion: number;
  }
}
