package connect

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// operation is a plan that runs in a session, which it gives back when it is closed.
type operation struct {
	*session
	ctx    context.Context
	stream grpc.ClientStream
	// The stream outlives ctx, since its end tells that the cluster has stopped.
	hangUp    context.CancelFunc
	interrupt func()
	unwatch   func() bool
	ended     bool
}

func (s *session) execute(ctx context.Context, plan object) (*operation, error) {
	id := uuid.NewString()
	streamCtx, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	o := &operation{session: s, ctx: ctx, hangUp: hangUp}
	o.interrupt = sync.OnceFunc(func() {
		time.AfterFunc(stopTimeout, hangUp)
		// If the operation has yet to reach the cluster, there is nothing to interrupt, so ask until there is.
		for streamCtx.Err() == nil {
			reply, err := s.call(streamCtx, "Interrupt", object{"interrupt_type": "INTERRUPT_TYPE_OPERATION_ID", "operation_id": id})
			if err != nil || get(reply, "interrupted_ids").List().Len() > 0 {
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	o.unwatch = context.AfterFunc(ctx, o.interrupt)
	conn, err := s.conn()
	if err == nil {
		o.stream, err = conn.NewStream(s.withHeaders(streamCtx), &grpc.StreamDesc{ServerStreams: true}, service+"ExecutePlan")
	}
	if err == nil {
		// At io.EOF, receiving gives the true error.
		if err = o.stream.SendMsg(s.request("ExecutePlan", object{"operation_id": id, "plan": plan})); err == nil || errors.Is(err, io.EOF) {
			err = o.stream.CloseSend()
		}
	}
	if err != nil {
		o.ended = true
		o.Close()
		return nil, s.explain(ctx, err)
	}
	return o, nil
}

// next returns nil at the end.
func (o *operation) next() (protoreflect.Message, error) {
	reply := newMessage("ExecutePlanResponse", nil)
	err := o.stream.RecvMsg(reply.Interface())
	switch o.ended = err != nil; {
	case o.ctx.Err() != nil:
		return nil, o.ctx.Err()
	case err == io.EOF: //nolint:errorlint // a failure can wrap it
		return nil, nil
	case err != nil:
		return nil, o.explain(o.ctx, err)
	}
	return reply, nil
}

// Close stops the operation if it still runs, and waits a while for that.
func (o *operation) Close() {
	quiet := o.unwatch() && o.ended
	if !o.ended {
		go o.interrupt()
		for !o.ended {
			_, _ = o.next()
		}
	}
	if o.hangUp(); !quiet {
		o.interrupt() // waits for one that is under way
	}
	o.finish(quiet)
}
