export const PHONE_APPS = { traccar: 'Traccar Client', owntracks: 'OwnTracks' };
export type PhoneApp = keyof typeof PHONE_APPS;

export interface PhoneSettings {
  /** What the QR code holds. */
  link: string;
  /** The same, under the app's own labels, for those who type them in. */
  fields: Record<string, string>;
}

const OWNTRACKS_HTTP_MODE = 3;
/** In its default mode, the app reports only after 500 m and some minutes: too late for a tether. */
const OWNTRACKS_MOVE_MODE = 2;
const THIS_MACHINE = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const THIS_NETWORK =
  /^((10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01])|169\.254)(\.\d+){2}|\[f[cde].*|[^.:]+|.*\.(local|lan|internal|home\.arpa))$/;

/** `server` is the address under which /v1/ lies, and `key` a device key of the vehicle. */
export function phoneSettings(app: PhoneApp, server: URL, vehicleId: string, key: string): PhoneSettings {
  const routes = `${server.origin}${server.pathname.replace(/\/$/, '')}/v1/devices`;
  if (app === 'traccar') {
    // The app keeps a scanned URL's origin and path as its server, and reads the query as its other settings.
    const url = `${routes}/traccar/${key}`;
    return {
      link: `${url}?id=${encodeURIComponent(vehicleId)}`,
      fields: { 'Server URL': url, 'Device identifier': vehicleId },
    };
  }
  // The key names the vehicle. The app sends these two names in headers, where not every id could go.
  const login = { url: `${routes}/owntracks`, username: 'fenceline', deviceId: 'phone', password: key };
  const settings = {
    _type: 'configuration',
    mode: OWNTRACKS_HTTP_MODE,
    monitoring: OWNTRACKS_MOVE_MODE,
    auth: true,
    ...login,
  };
  return {
    link: `owntracks:///config?inline=${encodeURIComponent(btoa(JSON.stringify(settings)))}`,
    fields: {
      Mode: 'HTTP',
      URL: login.url,
      Username: login.username,
      'Device ID': login.deviceId,
      Password: key,
    },
  };
}

/** Undefined unless it is a web address. */
export function readServerAddress(text: string): URL | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** Why a phone may not reach the server at this address, or not safely. */
export function addressWarning({ hostname, protocol }: URL): string | undefined {
  if (THIS_MACHINE.test(hostname))
    return `A phone cannot reach ${hostname}, which means this computer. Give the address that the server has on your network or the internet. Fenceline listens there only if it was started with --host 0.0.0.0, or is behind a proxy.`;
  const warnings = [
    THIS_NETWORK.test(hostname) && `A phone reaches ${hostname} only while it is on the same network.`,
    protocol === 'http:' && 'Without https, the key travels unencrypted, and some phones refuse to send.',
  ];
  return warnings.filter(Boolean).join(' ') || undefined;
}
