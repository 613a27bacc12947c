export const runtime = 'edge';

export const GET = () => new Response(process.env.NEXT_RUNTIME);
