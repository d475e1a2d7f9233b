/** The settings of a Firefox that calls nobody. What it would still send goes to the proxy at `proxyUrl`. */
export function quietPreferences(proxyUrl: string) {
  const { hostname, port } = new URL(proxyUrl);
  return {
    "app.normandy.enabled": false,
    "app.update.enabled": false,
    "browser.region.update.enabled": false,
    "datareporting.healthreport.uploadEnabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
    "datareporting.usage.uploadEnabled": false,
    "dom.push.connection.enabled": false,
    "extensions.update.enabled": false,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "network.dns.disablePrefetch": true,
    "network.trr.mode": 5, // No DNS over HTTPS.
    "toolkit.telemetry.enabled": false,
    "toolkit.telemetry.unified": false,

    "network.proxy.type": 1, // Firefox leaves loopback addresses out of it.
    "network.proxy.http": hostname,
    "network.proxy.http_port": +port,
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": +port,
    "network.proxy.allow_bypass": false,
    "network.proxy.failover_direct": false,
  };
}
