import { registerOTel } from '@vercel/otel';

export async function register() {
  registerOTel({ serviceName: 'chat' });
  // The edge runtime has no module hooks. Next.js leaves this import out of its bundle.
  if (process.env.NEXT_RUNTIME === 'nodejs') await import('otel-compaction/register');
}
