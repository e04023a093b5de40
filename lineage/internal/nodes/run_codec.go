package nodes

import "lineal/lineage/internal/wire"

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func (r *Run) encode() []byte {
	out := make(wire.Writer, 0, 24+4*(len(r.Uses[In])+len(r.Uses[Out])))
	out.Uint(uint64(r.End)<<4 | bit(r.Running != 0)<<3 | bit(r.Clears)<<2 | bit(r.Completed)<<1 | bit(r.Declared))
	out.Int(r.Last)
	out.Int(r.Last - r.First)
	if out.Int(r.Heard - r.Last); r.Running != 0 {
		out.Int(r.Running - r.First)
	}
	out.Len(len(r.Envs))
	for _, env := range r.Envs {
		out.Text(env)
	}
	out.Bytes(r.Record)
	for _, uses := range r.Uses {
		out.Len(len(uses))
		before := r.Job
		for _, u := range uses {
			out.Int(int64(u.Asset) - int64(before))
			late := u.Named != r.First
			out.Uint(uint64(len(u.Versions))<<6 | bit(late)<<5 | bit(u.Early)<<4 | bit(u.Derived)<<3 | uint64(u.Evidence)<<1 | bit(u.Replaces))
			if late {
				out.Int(r.Heard - u.Named)
			}
			for _, version := range u.Versions {
				out.Text(version)
			}
			before = u.Asset
		}
	}
	return out
}

func decodeRun(job Number, id RunID, data []byte) *Run {
	in := wire.Reader{Rest: data}
	marks := in.Uint()
	r := &Run{Job: job, ID: id, End: byte(marks >> 4), Clears: marks&4 != 0, Completed: marks&2 != 0, Declared: marks&1 != 0, Last: in.Int()}
	if r.First, r.Heard = r.Last-in.Int(), r.Last+in.Int(); marks&8 != 0 {
		r.Running = r.First + in.Int()
	}
	for range in.Len() {
		r.Envs = append(r.Envs, in.Text())
	}
	r.Record = in.Bytes()
	for side := range r.Uses {
		r.Uses[side] = make([]Use, in.Len())
		asset := job
		for i := range r.Uses[side] {
			asset += Number(in.Int())
			marks := in.Uint()
			u := Use{Asset: asset, Early: marks&16 != 0, Derived: marks&8 != 0, Evidence: byte(marks >> 1 & 3), Replaces: marks&1 != 0, Named: r.First}
			if marks&32 != 0 {
				u.Named = r.Heard - in.Int()
			}
			for range marks >> 6 {
				u.Versions = append(u.Versions, in.Text())
			}
			r.Uses[side][i] = u
		}
	}
	return r
}
