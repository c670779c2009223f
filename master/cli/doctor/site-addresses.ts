const PREFIX = 'yarn.resourcemanager';

/** The web address of each ResourceManager that the site names. None where it leaves Hadoop's 0.0.0.0. */
export function resourceManagerUrlsOf(site: Readonly<Record<string, string>>): string[] {
  const secure = site['yarn.http.policy']?.trim().toUpperCase() === 'HTTPS_ONLY';
  const [scheme, addressKey, stockPort] = secure
    ? ['https', 'webapp.https.address', 8090]
    : ['http', 'webapp.address', 8088];
  const suffixes = site[`${PREFIX}.ha.rm-ids`]?.split(',').map((id) => `.${id.trim()}`) ?? [''];
  return suffixes.flatMap((suffix) => {
    const hostName = site[`${PREFIX}.hostname${suffix}`]?.trim() ?? '0.0.0.0';
    const address = site[`${PREFIX}.${addressKey}${suffix}`]?.trim() ?? `${hostName}:${stockPort}`;
    const url = `${scheme}://${address.replace(/^0\.0\.0\.0\b/, () => hostName)}`;
    return URL.canParse(url) && new URL(url).hostname !== '0.0.0.0' ? [url] : [];
  });
}
