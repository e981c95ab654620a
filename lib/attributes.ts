// Node attributes' names. Hadoop's prefixes say who set one.
export const ADMIN_PREFIX = 'rm.yarn.io/';
export const NODE_PREFIX = 'nm.yarn.io/';

export const withPrefix = (name: string, prefix: string): string => (name.includes('/') ? name : prefix + name);

export const isAttributeName = (text: string): boolean => /^([A-Za-z0-9][\w.-]*\/)?[A-Za-z0-9][\w.-]*$/.test(text);

export const isAttributeValue = (text: string): boolean => /^[\p{L}\p{N}_.+:/@-]+$/u.test(text);
